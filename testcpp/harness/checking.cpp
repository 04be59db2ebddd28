#include "checking.h"

#include <algorithm>
#include <deque>
#include <future>

#include "progress.h"
#include "testcpp/plugin/text.h"
#include "trial.h"

namespace lab {
namespace {

// CPU seconds for the second build, which is many times slower.
constexpr double kLongestSecondCase = 0.06, kAllSecondCases = 0.35;

constexpr double kLongestCasesInAll = 5;

// A race needs several chances. A replay must not miss it, and has only the one case to run.
constexpr int kRaceChances = 6, kRaceChancesInReplay = 1000;
constexpr double kRaceSeconds = 0.02, kRaceSecondsInReplay = 2;

// Predicts a case's time from those before it.
class Pace {
 public:
  double seconds_for(const Problem& problem) const { return work(problem) * seconds_per_work_; }
  double spent() const { return spent_; }

  void note(const Problem& problem, double seconds) {
    spent_ += seconds;
    // The largest so far has the least overhead in it.
    if (work(problem) < most_work_) return;
    most_work_ = work(problem);
    seconds_per_work_ = seconds / most_work_;
  }

 private:
  // A thin side is padded to a tile.
  static double work(const Problem& problem) {
    const auto padded = [](Index side) { return double(std::max<Index>(side, 6)); };
    return padded(problem.m) * padded(problem.n) * padded(problem.k);
  }

  double most_work_ = 1e5, seconds_per_work_ = 0, spent_ = 0;
};

// One build of one kernel, on its way through the cases.
struct Candidate {
  Entrant* entrant;
  Worker* worker;
  double longest_case, all_cases;  // CPU seconds
  Reply last = {};
  Checked checked = {};
  Pace pace = {};
  bool uses_threads = false;

  bool on_cpu() const { return entrant->kernel.device == Device::kCpu; }

  bool wants(const Problem& problem) {
    if (entrant->method() == Method::kNormwise && (problem.exact() || problem.values == Values::kBadlyScaled))
      return false;
    const double seconds = pace.seconds_for(problem);
    const bool too_slow = on_cpu() && (seconds > longest_case || pace.spent() + seconds > all_cases);
    if (too_slow) checked.too_slow.push_back(problem);
    return !too_slow;
  }

  void check(const Trial& trial, const Problem& problem, const CheckTerms& terms) {
    // A GPU kernel's first call may wait for the driver to compile it.
    const bool simulated = entrant->kernel.device == Device::kSimulated,
               compiles = checked.cases++ == 0 && !on_cpu() && !simulated;
    const double timeout = terms.timeout * (compiles ? kCompileTimeouts : 1) +
                           (simulated ? most_seconds_to_simulate(problem) : problem.flops() / (10 * kCrawl));
    const double end = now() + (terms.replay ? kRaceSecondsInReplay : kRaceSeconds);
    for (int chances = terms.replay ? kRaceChancesInReplay : kRaceChances; chances > 0; --chances) {
      last = trial.check(*worker, timeout);
      const bool may_race = last.outcome.had_threads && on_cpu() && (problem.threads > 1 || terms.replay);
      if (!last.verdict.passed() || !may_race || now() > end) break;
    }
    pace.note(problem, last.outcome.cpu_seconds);
    uses_threads = uses_threads || last.outcome.uses_threads || (last.outcome.had_threads && on_cpu());
    if (last.verdict.passed())
      checked.earlier = {checked.earlier.empty() ? problem : checked.earlier.front(), problem};
  }
};

void run_cases(std::vector<Candidate>& candidates, const std::vector<Problem>& cases, Reference& reference,
               const CheckTerms& terms, bool shows_progress) {
  for (const Problem& problem : cases) {
    if (shows_progress) show_progress(format("check %td of %zu", &problem - cases.data() + 1, cases.size()));
    std::vector<Candidate*> wanting;
    for (Candidate& candidate : candidates) {
      if (candidate.last.verdict.passed() && (terms.replay || candidate.wants(problem)))
        wanting.push_back(&candidate);
    }
    if (wanting.empty() || !reference.has_room_for(problem)) continue;
    const Trial trial = Trial::for_check(problem, reference);
    for (Candidate* candidate : wanting) candidate->check(trial, problem, terms);
  }
}

// The second builds have matrices of their own, so that they can be checked at the same time as the first.
class SecondBuilds {
 public:
  SecondBuilds(const std::vector<Entrant*>& entrants, const Arena& like)
      : arena_(like.operand_bytes(), like.file() < 0 ? -1 : Arena::new_memory_file()) {
    for (Entrant* entrant : entrants) {
      const SecondBuild& build = entrant->kernel.second_build;
      if (build.plug_in.empty()) continue;
      Worker::Terms terms = entrant->worker->terms();
      terms.sanitizer_host = build.sanitizer_host;
      terms.most_printed_lines = 0;
      terms.poison_gaps = false;
      Worker& worker = workers_.emplace_back(std::vector{build.plug_in}, arena_, terms);
      if (worker.loading().passed())
        candidates_.push_back({entrant, &worker, kLongestSecondCase, kAllSecondCases});
    }
  }

  void check(const std::vector<Problem>& cases, const CheckTerms& terms) {
    run_cases(candidates_, cases, reference_, terms, false);
  }

  void add_verdicts() const {
    for (const Candidate& candidate : candidates_) {
      Entrant& entrant = *candidate.entrant;
      entrant.checked.in_second_build = candidate.checked.cases;
      // This build is slower and has larger frames, so it may be late or out of stack through no fault.
      const Status status = candidate.last.verdict.status;
      if (!is_failure(status) || status == Status::kTimeout ||
          candidate.last.outcome.fault.kind == Fault::kStackOverflow)
        continue;
      entrant.second_failure = candidate.last;
      entrant.only_second_build_failed = entrant.verdict.passed();
      if (entrant.only_second_build_failed) entrant.verdict = candidate.last.verdict;
    }
  }

 private:
  Arena arena_;
  Reference reference_{arena_};
  std::deque<Worker> workers_;
  std::vector<Candidate> candidates_;
};

}  // namespace

double most_seconds_to_simulate(const Problem& problem) {
  constexpr double kSecondsPerEntry = 2e-3, kSecondsPerMultiplyAdd = 1e-6;
  // A thin side costs as much as a tile.
  const double padded =
      double(round_up(problem.m, 128)) * double(round_up(problem.n, 128)) * double(round_up(problem.k, 32));
  return double(problem.batch) *
         (kSecondsPerEntry * double(problem.m * problem.n) + kSecondsPerMultiplyAdd * padded);
}

void run_checks(const std::vector<Entrant*>& entrants, const std::vector<Problem>& checks,
                Reference& reference, const CheckTerms& terms) {
  const Interface interface = entrants.front()->interface;
  std::vector<Problem> cases = terms.replay ? checks : interface.adapt(checks);
  std::erase_if(cases, [&](const Problem& problem) { return !interface.takes(problem); });

  std::optional<SecondBuilds> seconds;
  const auto has_second = [](const Entrant* entrant) {
    return !entrant->kernel.second_build.plug_in.empty();
  };
  if (std::any_of(entrants.begin(), entrants.end(), has_second)) seconds.emplace(entrants, reference.arena());
  // An untrusted kernel may have used up the threads.
  const std::launch when =
      entrants.front()->worker->terms().lockdown ? std::launch::deferred : std::launch::async;
  std::future<void> seconds_checked =
      seconds ? std::async(when, [&] { seconds->check(cases, terms); }) : std::future<void>();

  std::vector<Candidate> firsts;
  firsts.reserve(entrants.size());
  for (Entrant* entrant : entrants)
    firsts.push_back(
        {entrant, entrant->worker.get(), terms.longest_case, kLongestCasesInAll * terms.longest_case});
  run_cases(firsts, cases, reference, terms, true);
  if (seconds) seconds_checked.get();

  for (const Candidate& first : firsts) {
    first.entrant->verdict = first.last.verdict;
    first.entrant->caught = Caught::in(first.last);
    first.entrant->checked = first.checked;
    first.entrant->uses_threads = first.uses_threads;
  }
  if (seconds) seconds->add_verdicts();
}

}  // namespace lab
