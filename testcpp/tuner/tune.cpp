#include "tune.h"

#include <csignal>
#include <set>

#include "duel.h"
#include "judge.h"
#include "testcpp/app/csv.h"
#include "testcpp/app/output.h"
#include "testcpp/harness/problem/sizes.h"
#include "testcpp/harness/progress.h"

namespace lab {
namespace {

constexpr int kSamples = 3;
constexpr std::size_t kFinalists = 3;  // the runners-up, which get a second chance at the end
constexpr double kShareOfFinal = 0.15, kShareOfDuel = 0.05;  // of the budget
constexpr double kDuelSeconds = 1.5;                         // a duel may take this long on any budget

volatile std::sig_atomic_t interrupted = 0;

// One that has passed the checks.
struct Candidate {
  tuning::Values values;
  Build build;
  double seconds;
  double speedup = 1;  // over the first champion, as measured in duels
};

// A candidate that has passed the checks may still fail now and then.
struct Disqualified {
  const Candidate* candidate;
  Invalid why;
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

// Each value that --only has left out gives way to the nearest that it has kept.
tuning::Values nearest_among(const std::vector<tuning::Parameter>& parameters, tuning::Values values) {
  for (const tuning::Parameter& parameter : parameters) {
    long& value = values.at(parameter.name);
    value = *std::min_element(parameter.choices.begin(), parameter.choices.end(),
                              [&](long x, long y) { return std::abs(x - value) < std::abs(y - value); });
  }
  return values;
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

// The champion is the candidate in the file. The first is the earlier winner or the untuned kernel, and only
// a duel replaces it.
class Tuner {
 public:
  Tuner(const TunerOptions& options, const char* program)
      : options_(options),
        subject_(options.run, program),
        csv_(options.run.csv, csv_header(space_)),
        judge_(subject_, options.run) {}

  int run() {
    const std::vector<tuning::Parameter> parameters = narrowed(space_.parameters, options_.only);
    const tuning::Values present = subject_.earlier_winner().value_or(space_.standard());
    Search search(parameters,
                  {nearest_among(parameters, present), nearest_among(parameters, space_.standard())},
                  options_.run.seed);
    say(format("Tuning %s on %s: %s in %s precision, %zu candidates, %g s", subject_.kernel().name.c_str(),
               space_.device.c_str(), problem_.shape_text().c_str(), format_of(problem_.precision).name,
               search.size(), budget_));
    while (tried_.empty() || has_time_for_a_trial()) {
      const std::optional<tuning::Values> values = search.next();
      if (!values) break;
      progress(
          format("trial %zu of %zu: %s", tried_.size() + 1, search.size(), tuning::text_of(*values).c_str()));
      Candidate* const candidate = attempt(*values);
      search.report(candidate ? 1 / candidate->seconds : 0);
      if (candidate && !champion_) crown(*candidate);
      if (candidate && candidate->seconds * Duel::kLeastGain < champion_->seconds) challenge(*candidate);
    }
    play_final();
    return report(search.size());
  }

 private:
  bool has_time_for_a_trial() const {
    return !interrupted && elapsed() + elapsed() / double(tried_.size()) < budget_ * (1 - kShareOfFinal);
  }

  // Checks and times these values, unless that has been done. Null if they are invalid.
  Candidate* attempt(const tuning::Values& values) try {
    if (tried_.contains(values)) return valid_.contains(values) ? &valid_.at(values) : nullptr;
    Candidate candidate{values, subject_.build(values), INFINITY};
    Runner runner = judge_.check(candidate.build);
    for (int sample = 0; sample < kSamples; ++sample) {
      candidate.seconds = std::min(candidate.seconds, judge_.seconds_of_call(runner));
      if (champion_ && candidate.seconds > 1.5 * champion_->seconds) break;
    }
    record(values, format("pass,,%.6g,%.6g", candidate.seconds, gflops(candidate.seconds)));
    return &(valid_[values] = candidate);
  } catch (const Invalid& invalid) {
    if (!interrupted) reject(values, invalid);  // the signal may have reached the compiler too
    return nullptr;
  }

  void challenge(Candidate& candidate) try {
    progress("timing " + tuning::text_of(candidate.values) + " against the best");
    const std::optional<double> gain = clear_gain(candidate, *champion_);
    if (!gain) return;
    Candidate& simplest = without_idle_changes(candidate);
    const std::optional<double> kept_gain = &simplest == &candidate ? gain : clear_gain(simplest, *champion_);
    if (!kept_gain || interrupted) return;
    simplest.speedup = champion_->speedup * *kept_gain;
    crown(simplest);
  } catch (const Disqualified& failure) {
    if (!interrupted) disqualify(*failure.candidate, failure.why);
  }

  // A value that makes no difference on this shape must not ride along with one that does: on another shape
  // it may do harm. So each change is taken back, unless that is clearly slower.
  Candidate& without_idle_changes(Candidate& challenger) {
    Candidate* simplest = &challenger;
    for (const auto& [name, value] : champion_->values) {
      tuning::Values values = simplest->values;
      values[name] = value;
      if (values == simplest->values || values == champion_->values || interrupted) continue;
      Candidate* const simpler = attempt(values);
      if (simpler && !clear_gain(*simplest, *simpler)) simplest = simpler;
    }
    return *simplest;
  }

  // How many times faster the challenger is, if it wins a duel.
  std::optional<double> clear_gain(Candidate& challenger, Candidate& holder) {
    const double affordable_seconds = std::max(kDuelSeconds, kShareOfDuel * budget_);
    Duel duel(affordable_seconds / (challenger.seconds + holder.seconds));
    const std::array<Candidate*, 2> sides{&challenger, &holder};
    std::array<Runner, 2> runners;
    std::vector<double> gains;
    for (std::size_t round = 0; !duel.is_over(); ++round) {
      // A process can be lucky in its pages for life. A driver takes too long to start again.
      if (round % Duel::kFewestRounds == 0 && subject_.kernel().device == Device::kCpu) runners = {};
      const int cpu = current_cpu();
      std::array<double, 2> seconds{};
      for (const std::size_t side : {round % 2, 1 - round % 2})
        seconds[side] = sample(*sides[side], runners[side], cpu);
      if (interrupted) return {};
      duel.add_round(seconds[0], seconds[1]);
      gains.push_back(seconds[1] / seconds[0]);
    }
    std::sort(gains.begin(), gains.end());
    return duel.is_won() ? std::optional(gains[gains.size() / 2]) : std::nullopt;
  }

  double sample(Candidate& candidate, Runner& runner, int cpu) try {
    if (!runner.worker) runner = judge_.load(candidate.build);
    // Cores differ, in their design or in their neighbours' load.
    if (problem_.threads == 1 && subject_.kernel().device == Device::kCpu) runner.worker->move_to(cpu);
    const double seconds = judge_.seconds_of_call(runner);
    candidate.seconds = std::min(candidate.seconds, seconds);
    return seconds;
  } catch (const Invalid& invalid) {
    throw Disqualified{&candidate, invalid};
  }

  // The search timed each candidate at another moment, and so may have passed over a fast one.
  void play_final() {
    std::vector<std::pair<double, tuning::Values>> finalists;
    for (const auto& [values, candidate] : valid_) {
      if (&candidate != champion_) finalists.emplace_back(candidate.seconds, values);
    }
    std::sort(finalists.begin(), finalists.end());
    finalists.resize(std::min(finalists.size(), kFinalists));
    for (const auto& [seconds, values] : finalists) {
      if (interrupted || elapsed() > budget_ * (1 - kShareOfDuel)) return;
      if (Candidate* const finalist = attempt(values); finalist && finalist != champion_)
        challenge(*finalist);
    }
  }

  void crown(Candidate& candidate) {
    if (!champion_) {
      first_champion_ = candidate.values;
      candidate.speedup = 1;
    }
    champion_ = &candidate;
    // The earlier winner's file stays as it is, with the shape on which it won.
    if (saved_ || candidate.values != subject_.earlier_winner() ||
        !std::filesystem::exists(subject_.file())) {
      subject_.save(candidate.values,
                    {{"size", size_text(problem_)}, {"gflops", format("%.6g", gflops(candidate.seconds))}});
      saved_ = true;
    }
    say(format("%5.1f s %9.2f GFLOP/s  %s", elapsed(), gflops(candidate.seconds),
               tuning::text_of(candidate.values).c_str()));
  }

  // One that fails only now and then must not stay in the file. The search then starts again from a safe
  // champion.
  void disqualify(const Candidate& candidate, const Invalid& invalid) {
    const tuning::Values values = candidate.values;
    const bool was_champion = &candidate == champion_;
    valid_.erase(values);
    reject(values, invalid);
    if (!was_champion) return;
    champion_ = nullptr;
    const auto fallback = valid_.contains(first_champion_)     ? valid_.find(first_champion_)
                          : valid_.contains(space_.standard()) ? valid_.find(space_.standard())
                                                               : valid_.begin();
    crown(fallback->second);  // its opponent, at least, is left
  }

  void reject(const tuning::Values& values, const Invalid& invalid) {
    record(values, "invalid," + csv_text(invalid.what()) + ",,");
    if (first_reason_.empty()) first_reason_ = "With " + tuning::text_of(values) + ": " + invalid.what();
    say(format("%5.1f s %17s  %s: %s", elapsed(), "invalid", tuning::text_of(values).c_str(),
               invalid.what()));
  }

  // Returns the exit status.
  int report(std::size_t candidates) const {
    say(format("%s %zu of %zu candidates in %.0f s; %zu invalid.",
               interrupted ? "Interrupted after" : "Tried", tried_.size(), candidates, elapsed(),
               tried_.size() - valid_.size()));
    if (!champion_) {
      std::fprintf(stderr, "tune_gemm: no candidate was valid, and nothing was saved. %s\n",
                   first_reason_.c_str());
      return interrupted ? 130 : 1;
    }
    const char* first = first_champion_ == space_.standard()           ? "the untuned kernel"
                        : first_champion_ == subject_.earlier_winner() ? "the earlier winner"
                                                                       : "the first valid candidate";
    say(format("Best: %s, at %.2f GFLOP/s", tuning::text_of(champion_->values).c_str(),
               gflops(champion_->seconds)) +
        (champion_->values == first_champion_ ? format(". Nothing was clearly faster than %s", first)
                                              : format(", %.2fx %s", champion_->speedup, first)));
    say("Saved in " + subject_.file().string());
    return interrupted ? 130 : 0;
  }

  void record(const tuning::Values& values, const std::string& outcome) {
    tried_.insert(values);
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
    flush_output();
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
  std::set<tuning::Values> tried_;
  std::map<tuning::Values, Candidate> valid_;
  Candidate* champion_ = nullptr;
  tuning::Values first_champion_;
  bool saved_ = false;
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
