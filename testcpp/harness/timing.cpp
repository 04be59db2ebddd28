#include "timing.h"

#include <gemmlab/cpus.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "progress.h"
#include "testcpp/plugin/text.h"
#include "trial.h"

namespace lab {
namespace {

constexpr Index kFewestSamples = 5, kUsualSamples = 15;

// A kernel is slow if it is below this share of the peak and one call would take this many budgets.
constexpr double kSlowShare = 0.2, kSlowBudgets = 2;

// A turn is disturbed if other programs had its CPUs for this share of its time. Starting threads takes a
// while, in which some CPUs are idle too.
constexpr double kDisturbedShare = 0.1, kDisturbedShareOfThreads = 0.3;
constexpr Index kFewestUndisturbed = 3;

// A kernel remembers its results if new inputs take it this many times as long as the last ones again.
constexpr double kRememberingRatio = 3;

double quantile(std::vector<double> values, double share) {
  std::sort(values.begin(), values.end());
  const double position = share * double(values.size() - 1), below = std::floor(position);
  return std::lerp(values[std::size_t(below)], values[std::size_t(std::ceil(position))], position - below);
}

std::uint64_t secret_bits() {
  static std::random_device source;
  return std::uint64_t{source()} << 32 | source();
}

// Enough different products that waking the kernel's process is a small part of their time.
Index copies_for_a_turn(const Problem& problem) {
  constexpr double kFlops = 2e7, kMostBytes = 6 << 20, kMostCopies = 2000;
  const double copies = std::min(kFlops / problem.flops(), kMostBytes / problem.least_bytes());
  return Index(std::clamp(copies, 1.0, kMostCopies));
}

// One entrant's turns at one problem.
struct Runner {
  Entrant* entrant;
  Result* result;
  double call_seconds = 0;
  Index warm_ups = 0, repeats = 1, wanted = 0;
  std::vector<double> samples = {};
  double first_call_seconds = 0;
  bool disturbed = false;                      // in its last turn
  std::vector<double> disturbed_samples = {};  // which count only if there are too few others
};

class Timer {
 public:
  Timer(const TimingSetup& setup, const Problem& problem, const std::vector<Runner>& runners,
        const std::string& label)
      : reference_(setup.reference), options_(setup.options), peak_(setup.peak), label_(label) {
    keep_together(problem, runners);
    sample_peak(problem);
  }

  double peak_flops() const { return peaks_.empty() ? 0 : quantile(peaks_, 0.5); }

  double floor_seconds(const Problem& problem) const {
    return peak_bytes_ > 0 ? std::max(problem.flops() / peak_flops(), problem.least_bytes() / peak_bytes_)
                           : 0;
  }

  // Sets each result's timed_n. Slow kernels are tried on ever more columns until they fill the budget.
  void narrow(const Problem& problem, std::vector<Runner> runners) const {
    if (problem.flops() < peak_flops() / 128 * options_.budget || problem.batch > 1) return;
    // A few columns would time only how long a peer's threads take to start.
    std::erase_if(runners, [&](const Runner& runner) {
      const Entrant& entrant = *runner.entrant;
      return entrant.known_fast || entrant.interface.square() || (entrant.kernel.peer && problem.threads > 1);
    });
    for (Problem probe = with_columns(problem, 6); probe.n < problem.n && !runners.empty(); probe.n *= 4) {
      const Trial trial(probe, reference_);
      std::erase_if(runners, [&](Runner& runner) {
        if (!runner.entrant->interface.takes(probe)) return false;
        runner.call_seconds = probe.flops() / kCrawl;
        // The faster of two, since the first call pays for page faults.
        const double seconds = std::min(turn(trial, probe, runner), turn(trial, probe, runner));
        if (!runner.entrant->verdict.passed()) return true;
        runner.entrant->known_fast = probe.flops() / seconds > kSlowShare * peak_flops();
        const double whole = seconds * double(problem.n) / double(probe.n);
        if (runner.entrant->known_fast || whole < kSlowBudgets * options_.budget) return true;
        if (seconds < options_.budget / 4 || probe.n < 24) return false;
        runner.result->timed_n = probe.n;
        return true;
      });
    }
  }

  // Round-robin, so that a slow spell of the machine falls on all of them alike.
  void interleave(const Problem& problem, std::vector<Runner>& runners) {
    const Trial trial(problem, reference_);
    for (Runner& runner : runners) calibrate(trial, problem, runner);
    for (bool more = true; more;) {
      more = false;
      for (Runner& runner : runners) {
        const bool done =
            std::max(std::ssize(runner.samples), std::ssize(runner.disturbed_samples)) >= runner.wanted;
        if (done || !runner.entrant->verdict.passed()) continue;
        const double seconds = turn(trial, problem, runner);
        (runner.disturbed ? runner.disturbed_samples : runner.samples).push_back(seconds);
        more = true;
      }
      sample_peak(problem);
      if (std::any_of(runners.begin(), runners.end(), [](const Runner& runner) { return runner.disturbed; }))
        keep_together(problem, runners);
    }
    for (Runner& runner : runners) {
      const bool too_few =
          std::ssize(runner.samples) < std::min(kFewestUndisturbed, std::ssize(runner.disturbed_samples));
      if (too_few) runner.samples = runner.disturbed_samples;
      if (too_few || threads_were_disturbed(problem, runner)) runner.result->withheld = Withheld::kBusy;
      if (may_remember(problem, runner)) test_for_memory(problem, runner);
    }
    record(problem, runners);
  }

  // For --untrusted. No inputs come twice or can be foreseen, so there is nothing to remember or to prepare.
  void interleave_fresh(const Problem& problem, std::vector<Runner>& runners, bool on_cpu) {
    const Index copies = on_cpu ? copies_for_a_turn(problem) : 1;
    Problem fresh = problem;
    fresh.batch *= copies;
    const auto failed = [](const Runner& runner) { return !runner.entrant->verdict.passed(); };
    const auto is_over = [&](const Runner& runner) { return runner.entrant->kernel.peer || failed(runner); };
    const double start = now(), budget = options_.budget * double(runners.size());
    for (Index round = 0; !std::all_of(runners.begin(), runners.end(), is_over); ++round) {
      // Strassen's method may be kept for the sizes that are timed.
      const bool scaled = !options_.allow_strassen && (round == 0 || secret_bits() % 8 == 0);
      fresh.values = scaled ? Values::kBadlyScaled : Values::kUniform;
      for (Runner& runner : runners) {
        fresh.seed = secret_bits();
        if (round == 0) runner.call_seconds = fresh.flops() / (10 * kCrawl);
        runner.call_seconds = turn(Trial(fresh, reference_, secret_bits()), fresh, runner);
        if (round == 1) runner.samples.clear();  // the first call pays for page faults
        runner.samples.push_back(runner.call_seconds / double(copies));
      }
      if (round % 4 == 0) sample_peak(problem);
      // A slow kernel cannot be narrowed either, so it gets few turns.
      if (now() - start > (round < kFewestSamples ? 4 : 1) * budget && round > 0) break;
    }
    record(problem, runners);
  }

  // Cores differ, in their design or in their neighbours' load. The system has put this process on a free
  // one.
  void keep_together(const Problem& problem, const std::vector<Runner>& runners) const {
    if (problem.threads > 1 || !peak_ || runners.empty() || !on_cpu(runners.front())) return;
    const int cpu = current_cpu();
    peak_->move_to(cpu);
    if (options_.untrusted) keep_on_cpu(0, cpu);  // so that fresh inputs are in the same cache for all
    for (const Runner& runner : runners) runner.entrant->worker->move_to(cpu);
  }

  static Problem with_columns(Problem problem, Index n) {
    problem.n = n;
    return problem;
  }

 private:
  static bool on_cpu(const Runner& runner) { return runner.entrant->kernel.device == Device::kCpu; }

  // A kernel's own threads may idle. The peak's never do, so its turns tell whether the CPUs were free.
  bool threads_were_disturbed(const Problem& problem, const Runner& runner) const {
    return problem.threads > 1 && on_cpu(runner) && !peak_preemptions_.empty() &&
           quantile(peak_preemptions_, 0.5) > kDisturbedShareOfThreads;
  }

  // Turns repeat their inputs, so a kernel that keeps its last result would be timed doing nothing.
  bool may_remember(const Problem& problem, const Runner& runner) const {
    const Entrant& entrant = *runner.entrant;
    if (entrant.kernel.peer || !entrant.verdict.passed() || runner.samples.empty() || !on_cpu(runner))
      return false;
    const double seconds = quantile(runner.samples, 0.5);
    return runner.first_call_seconds > kRememberingRatio * seconds ||
           problem.flops() / seconds > 2 * peak_flops();
  }

  // Inputs are written anew for both kinds of call, so that the caches are as cold for each.
  void test_for_memory(Problem problem, Runner runner) const {
    runner.warm_ups = 0, runner.repeats = 1, runner.call_seconds = problem.flops() / (10 * kCrawl);
    const auto seconds_of_call = [&] {
      return turn(Trial(problem, reference_, problem.seed), problem, runner);
    };
    double fresh = INFINITY, again = INFINITY;
    for (int round = 0; round < 8; ++round) {
      ++problem.seed;
      fresh = std::min(fresh, seconds_of_call());
      const double repeated = seconds_of_call();
      again = std::min(again, repeated);
      if (!runner.entrant->verdict.passed() || fresh <= kRememberingRatio * repeated) return;
    }
    runner.entrant->verdict = {
        Status::kWrong,
        format("it remembers its last result, so it cannot be timed: at %s, new inputs take %.0f "
               "times as long as the same ones again",
               problem.shape_text().c_str(), fresh / again)};
  }

  void record(const Problem& problem, const std::vector<Runner>& runners) const {
    for (const Runner& runner : runners) {
      if (runner.samples.empty() || !runner.entrant->verdict.passed()) continue;
      summarise(runner.samples, *runner.result);
      // A neighbour can only add time, so a grade goes by the fastest turn.
      if (options_.untrusted) runner.result->seconds = quantile(runner.samples, 0);
      runner.result->flops_rate = problem.flops() / runner.result->seconds;
    }
  }

  void sample_peak(const Problem& problem) {
    if (!peak_) return;
    const Reply reply = peak_->run({.precision = problem.precision, .threads = problem.threads}, 60);
    if (!reply.verdict.passed()) throw UsageError("cannot measure the peak: " + reply.verdict.reason);
    peaks_.push_back(reply.outcome.peak_flops);
    // The peak never runs on more threads than there are CPUs.
    const double spare = double(problem.threads) / std::min(problem.threads, gemmlab::usable_cpus());
    peak_preemptions_.push_back(1 - (1 - reply.outcome.preempted_share) * spare);
    peak_bytes_ = reply.outcome.bandwidths.back();
  }

  // Returns the seconds of one call.
  double turn(const Trial& trial, const Problem& problem, Runner& runner) const {
    Entrant& entrant = *runner.entrant;
    if (!entrant.verdict.passed()) return 0;
    show_progress(label_ + entrant.kernel.name + " on " + problem.shape_text());
    const double expected = runner.call_seconds * double(runner.warm_ups + runner.repeats);
    const Reply reply =
        trial.run(*entrant.worker, runner.warm_ups, runner.repeats, options_.timeout + 10 * expected);
    entrant.verdict = reply.verdict;
    runner.disturbed =
        problem.threads == 1 && on_cpu(runner) && reply.outcome.preempted_share > kDisturbedShare;
    runner.result->copy_seconds = reply.outcome.copy_seconds;
    runner.result->threads_at_once = std::max(runner.result->threads_at_once, reply.threads_at_once);
    return std::max(reply.outcome.seconds, 1e-9) / double(runner.repeats);
  }

  // The first calls, which count for nothing, show how many calls make a sample and how many samples fit.
  void calibrate(const Trial& trial, const Problem& problem, Runner& runner) const {
    const double slowest = runner.entrant->known_fast ? kSlowShare * peak_flops() / 4 : 10 * kCrawl;
    runner.call_seconds = problem.flops() / slowest + 1e-7 * double(problem.batch);
    runner.first_call_seconds = runner.call_seconds = turn(trial, problem, runner);
    if (options_.check_only) return;
    // A square problem cannot be narrowed. In so long a call the page faults do not show.
    if (runner.entrant->interface.square() && runner.call_seconds > 5 * options_.budget) {
      (runner.disturbed ? runner.disturbed_samples : runner.samples) = {runner.call_seconds};
      return;
    }
    // A card is slow to wake, and loads code on first use.
    if (timed_on_device(runner.entrant->kernel.device)) {
      runner.warm_ups = 1;
      runner.call_seconds = turn(trial, problem, runner);
    }

    // Threads need longer: those just woken may share a core for a while.
    const double sample_seconds = options_.budget / kUsualSamples * (problem.threads > 1 ? 3 : 1);
    const Index most_calls = most_checkable_calls(problem);
    for (int attempt = 0; attempt < 3 && runner.call_seconds < sample_seconds; ++attempt) {
      const auto calls = std::clamp<Index>(Index(sample_seconds / runner.call_seconds), 2, most_calls);
      if (calls < 2 * (runner.warm_ups + runner.repeats)) break;
      runner.warm_ups = gemmlab::ceil_div(calls, problem.threads > 1 ? 2 : 4);
      runner.repeats = calls - runner.warm_ups;
      runner.call_seconds = turn(trial, problem, runner);
    }
    const double each =
        std::max(sample_seconds, runner.call_seconds * double(runner.warm_ups + runner.repeats)) +
        runner.result->copy_seconds;
    const double budget = options_.budget * (problem.threads > 1 ? 3 : 1);
    runner.wanted = std::max(kFewestSamples, Index(std::lround(budget / each)));
  }

  Reference& reference_;
  const Options& options_;
  Worker* peak_;
  std::vector<double> peaks_, peak_preemptions_;
  double peak_bytes_ = 0;
  const std::string& label_;
};

}  // namespace

void summarise(const std::vector<double>& samples, Result& result) {
  result.samples = std::ssize(samples);
  result.seconds = quantile(samples, 0.5);
  result.spread = (quantile(samples, 0.75) - quantile(samples, 0.25)) / 2 / result.seconds;
}

void withhold_unsound_figures(Measurement& measurement, const std::vector<Entrant>& entrants) {
  // Without one peer's figure, a ratio might be to the second best.
  bool a_peer_was_busy = false;
  for (std::size_t index = 0; index < entrants.size(); ++index)
    a_peer_was_busy = a_peer_was_busy ||
                      (entrants[index].kernel.peer && measurement.results[index].withheld == Withheld::kBusy);
  for (std::size_t index = 0; index < entrants.size(); ++index) {
    Result& result = measurement.results[index];
    const Kernel& kernel = entrants[index].kernel;
    if (result.samples == 0) continue;
    const Withheld why = !kernel.is_optimised()           ? Withheld::kUnoptimised
                         : kernel.peer && a_peer_was_busy ? Withheld::kBusy
                                                          : result.withheld;
    const Status status = result.status == Status::kPartial ? Status::kPass : result.status;
    if (why != Withheld::kNo) result = {.status = status, .withheld = why};
  }
}

Measurement time_problem(const Problem& problem, std::vector<Entrant>& entrants, const TimingSetup& setup,
                         const std::string& progress_label) {
  Measurement measurement{problem, std::vector<Result>(entrants.size(), {.timed_n = problem.n})};
  std::vector<Runner> runners;
  for (std::size_t index = 0; index < entrants.size(); ++index) {
    if (entrants[index].verdict.passed() && entrants[index].interface.takes(problem))
      runners.push_back({&entrants[index], &measurement.results[index]});
  }
  const Device device = entrants.front().kernel.device;
  Timer timer(setup, problem, runners, progress_label);
  // Narrowing would change the balance of copying and multiplying.
  const bool fresh = setup.options.untrusted && !setup.options.check_only;
  if (!setup.options.check_only && !fresh && device != Device::kCudaFromHost) timer.narrow(problem, runners);

  std::map<Index, std::vector<Runner>> by_columns;
  for (const Runner& runner : runners) by_columns[runner.result->timed_n].push_back(runner);
  for (auto& [columns, group] : by_columns) {
    fresh ? timer.interleave_fresh(problem, group, device == Device::kCpu)
          : timer.interleave(Timer::with_columns(problem, columns), group);
  }

  for (std::size_t index = 0; index < entrants.size(); ++index) {
    Result& result = measurement.results[index];
    result.status = entrants[index].final_verdict().status;
    if (result.status == Status::kPass && !entrants[index].interface.takes(problem))
      result.status = Status::kSkipped;
    if (result.status == Status::kPass && result.timed_n < problem.n) result.status = Status::kPartial;
  }
  measurement.peak_flops = timer.peak_flops();
  measurement.floor_seconds = timer.floor_seconds(problem);
  return measurement;
}

}  // namespace lab
