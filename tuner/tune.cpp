#include "tune.h"

#include <csignal>

#include "judge.h"
#include "testcpp/harness/csv.h"
#include "testcpp/harness/progress.h"
#include "testcpp/harness/sizes.h"
#include "testcpp/harness/timing.h"
#include "tuning_file.h"

namespace lab {
namespace {

constexpr int kSamples = 3;
// The search's timings were taken at different moments. So its best few meet again, turn by turn.
constexpr std::size_t kFinalists = 4, kFewestRounds = 3, kMostRounds = 25;
constexpr double kShareOfFinal = 0.15;

volatile std::sig_atomic_t interrupted = 0;

struct Timed {
  tuning::Values values;
  Build build;
  double seconds;
};

std::string upper_case(std::string text) {
  std::transform(text.begin(), text.end(), text.begin(), [](unsigned char c) { return std::toupper(c); });
  return text;
}

std::vector<tuning::Parameter> narrowed(std::vector<tuning::Parameter> parameters,
                                        const std::vector<std::string>& only) {
  for (const std::string& setting : only) {
    const std::vector<std::string> sides = split(setting, '='), wanted = split(sides.back(), ',');
    std::vector<std::string> known;
    std::size_t kept = 0;
    for (auto& [name, standard, choices] : parameters) {
      known.push_back(name + "=");
      for (const long choice : choices)
        known.back() += (choice == choices.front() ? "" : ",") + std::to_string(choice);
      if (sides.size() != 2 || upper_case(name) != upper_case(sides.front())) continue;
      std::erase_if(choices,
                    [&](long c) { return std::count(wanted.begin(), wanted.end(), std::to_string(c)) == 0; });
      kept = choices.size();
    }
    if (kept != wanted.size())
      throw UsageError("--only takes some of " + join(known, " ") + ", not '" + setting + "'");
  }
  return parameters;
}

std::string csv_header(const tuning::Space& space) {
  std::string header = "kernel,device,precision,m,n,k,status,reason,seconds,gflops";
  for (const tuning::Parameter& parameter : space.parameters) {
    // A reader that ignores case must not take a parameter K for the size k.
    const bool taken = ("," + header + ",").find("," + lower_case(parameter.name) + ",") != std::string::npos;
    header += "," + upper_case(parameter.name) + (taken ? "_" : "");
  }
  return header + "\n";
}

class Tuner {
 public:
  Tuner(const TunerOptions& options, const char* program)
      : options_(options),
        subject_(options.run, program),
        csv_(options.run.csv, csv_header(space_)),
        judge_(subject_, options.run) {}

  int run() {
    // An earlier winner goes first, so that an interrupted search cannot replace it with something worse.
    Search search(narrowed(space_.parameters, options_.only),
                  {tuning::load(space_).value_or(space_.standard()), space_.standard()}, options_.run.seed);
    say(format("Tuning %s on %s: %s in %s precision, %zu candidates, %g s", subject_.kernel().name.c_str(),
               space_.device.c_str(), problem_.shape_text().c_str(), format_of(problem_.precision).name,
               search.size(), budget_));
    const double search_start = elapsed();
    while (!interrupted &&
           (tried_ == 0 || elapsed() + (elapsed() - search_start) / tried_ < budget_ * (1 - kShareOfFinal))) {
      const std::optional<tuning::Values> values = search.next();
      if (!values) break;
      progress(format("trial %d of %zu: %s", tried_ + 1, search.size(), tuning::text_of(*values).c_str()));
      search.report(attempt(*values));
    }
    if (!interrupted && timed_.size() > 1) play_final();
    say(format("%s %d of %zu candidates in %.0f s; %td invalid.", interrupted ? "Interrupted after" : "Tried",
               tried_, search.size(), elapsed(), tried_ - std::ssize(timed_)));
    if (timed_.empty()) {
      std::fprintf(stderr, "tune_gemm: no candidate was valid, and nothing was saved. %s\n",
                   first_reason_.c_str());
      return interrupted ? 130 : 1;
    }
    const auto standard = std::find_if(timed_.begin(), timed_.end(),
                                       [&](const Timed& t) { return t.values == space_.standard(); });
    const Timed& best = timed_.front();
    say(format("Best: %s, at %.2f GFLOP/s", tuning::text_of(best.values).c_str(), gflops(best.seconds)) +
        (standard == timed_.end() ? ""
                                  : format(", %.2fx the untuned kernel", standard->seconds / best.seconds)));
    say("Saved in " + tuning::file_of(space_).string());
    return interrupted ? 130 : 0;
  }

 private:
  // Returns its speed, or 0.
  double attempt(const tuning::Values& values) try {
    Timed timed{values, subject_.build(values), INFINITY};
    Runner runner = judge_.check(timed.build);
    for (int sample = 0; sample < kSamples; ++sample) {
      timed.seconds = std::min(timed.seconds, judge_.seconds_of_call(runner));
      if (!timed_.empty() && timed.seconds > 1.5 * timed_.front().seconds) break;
    }
    record(values, format("pass,,%.6g,%.6g", timed.seconds, gflops(timed.seconds)));
    timed_.push_back(timed);
    rank_and_save();
    if (timed_.front().values == values)
      say(format("%5.1f s %9.2f GFLOP/s  %s", elapsed(), gflops(timed.seconds),
                 tuning::text_of(values).c_str()));
    return 1 / timed.seconds;
  } catch (const Invalid& invalid) {
    if (interrupted) return 0;  // the signal may have reached the compiler too
    record(values, "invalid," + csv_text(invalid.what()) + ",,");
    if (first_reason_.empty()) first_reason_ = "With " + tuning::text_of(values) + ": " + invalid.what();
    say(format("%5.1f s %17s  %s: %s", elapsed(), "invalid", tuning::text_of(values).c_str(),
               invalid.what()));
    return 0;
  }

  void play_final() {
    struct Finalist {
      Timed timed;
      Runner runner = {};
      std::vector<double> samples = {};
    };
    std::vector<Finalist> finalists;
    for (const Timed& timed : timed_) {
      if (finalists.size() < kFinalists || timed.values == space_.standard()) finalists.push_back({timed});
    }
    for (std::size_t round = 0; round < kMostRounds && (round < kFewestRounds || elapsed() < budget_ * 0.97);
         ++round) {
      progress(format("timing the best %zu again", finalists.size()));
      for (auto& [timed, runner, samples] : finalists) try {
          if (!runner.worker) runner = judge_.load(timed.build);
          samples.push_back(judge_.seconds_of_call(runner));
          if (interrupted) return;
        } catch (const Invalid& invalid) {
          if (!interrupted) disqualify(timed.values, invalid);
          return;
        }
    }
    timed_.erase(timed_.begin(), timed_.begin() + std::min(kFinalists, timed_.size()));
    std::erase_if(timed_, [&](const Timed& t) { return t.values == space_.standard(); });
    for (Timed& beaten : timed_) beaten.seconds = INFINITY;
    for (auto& [timed, runner, samples] : finalists) {
      Result result;
      summarise(samples, result);
      timed_.push_back({timed.values, timed.build, result.seconds});
    }
    rank_and_save();
  }

  // One that fails only now and then must not stay in the file.
  void disqualify(const tuning::Values& values, const Invalid& invalid) {
    record(values, "invalid," + csv_text(invalid.what()) + ",,");
    --tried_;
    say(format("%5.1f s %17s  %s: %s", elapsed(), "invalid", tuning::text_of(values).c_str(),
               invalid.what()));
    std::erase_if(timed_, [&](const Timed& timed) { return timed.values == values; });
    rank_and_save();
  }

  void rank_and_save() {
    std::stable_sort(timed_.begin(), timed_.end(),
                     [](const Timed& x, const Timed& y) { return x.seconds < y.seconds; });
    write_tuning_file(
        tuning::folder(), space_, timed_.front().values,
        {{"size", size_text(problem_)}, {"gflops", format("%.6g", gflops(timed_.front().seconds))}});
  }

  void record(const tuning::Values& values, const std::string& outcome) {
    ++tried_;
    std::string row = format("%s,%s,%c,%td,%td,%td,%s", csv_text(subject_.kernel().name).c_str(),
                             csv_text(space_.device).c_str(), space_.precision, problem_.m, problem_.n,
                             problem_.k, outcome.c_str());
    for (const tuning::Parameter& parameter : space_.parameters)
      row += "," + std::to_string(values.at(parameter.name));
    csv_.write(row + "\n");
  }

  void progress(const std::string& text) const {
    if (!options_.silent) show_progress(format("%5.1f s  %s", elapsed(), text.c_str()));
  }

  void say(const std::string& line) const {
    if (options_.silent) return;
    show_progress("");
    std::puts(line.c_str());
    std::fflush(stdout);
  }

  double elapsed() const { return now() - start_; }
  double gflops(double seconds) const { return problem_.flops() / seconds / 1e9; }

  const TunerOptions& options_;
  Subject subject_;
  const double start_ = now(), budget_ = options_.run.budget;  // building the plug-ins is not part of it
  const tuning::Space& space_ = subject_.space();
  const Problem& problem_ = subject_.problem();
  Csv csv_;
  Judge judge_;
  std::vector<Timed> timed_;  // the valid candidates, fastest first
  int tried_ = 0;
  std::string first_reason_;
};

}  // namespace

int tune(const TunerOptions& options, const char* program) {
  if (tuning::folder().empty()) throw UsageError("there is no folder for the result: set GEMMLAB_TUNING");
  Tuner tuner(options, program);
  // The best so far is always in the file. This only lets the trial end, and the temporary files go.
  struct sigaction stop {};
  stop.sa_handler = [](int) { interrupted = 1; };
  stop.sa_flags = SA_RESTART | SA_RESETHAND;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &stop, nullptr);
  return tuner.run();
}

}  // namespace lab
