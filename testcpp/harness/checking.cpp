#include "checking.h"

#include <algorithm>

#include "progress.h"
#include "text.h"
#include "trial.h"

namespace lab {
namespace {

// CPU seconds for the second build, which is many times slower.
constexpr double kLongestSecondCase = 0.06, kAllSecondCases = 0.35;

// A race needs several chances. A replay must not miss it, and has only the one case to run.
constexpr int kRaceChances = 6, kRaceChancesInReplay = 300;
constexpr double kRaceSeconds = 0.02, kRaceSecondsInReplay = 3;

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
    return double(std::max<Index>(problem.m, 6) * std::max<Index>(problem.n, 6)) * double(std::max<Index>(problem.k, 6));
  }

  double most_work_ = 1e5, seconds_per_work_ = 0, spent_ = 0;
};

// One entrant's way through the checks.
class Candidate {
 public:
  Candidate(Entrant& entrant, Arena& arena, const CheckTerms& terms) : entrant_(entrant), terms_(terms) {
    const SecondBuild& second = entrant.kernel.second_build;
    if (second.plug_in.empty()) return;
    Worker::Terms worker_terms = entrant.worker->terms();
    worker_terms.sanitizer_host = second.sanitizer_host;
    worker_terms.most_printed_lines = 0;
    worker_terms.poison_gaps = false;
    second_ = std::make_unique<Worker>(std::vector{second.plug_in}, arena, worker_terms);
    if (!second_->loading().passed()) second_.reset();
  }

  bool wants(const Problem& problem) {
    if (!entrant_.verdict.passed()) return false;
    if (terms_.replay) return true;
    if (entrant_.method() == Method::kNormwise && (problem.exact() || problem.values == Values::kBadlyScaled))
      return false;
    const bool too_slow = entrant_.kernel.device == Device::kCpu && pace_.seconds_for(problem) > terms_.longest_case;
    if (too_slow) entrant_.checked.too_slow.push_back(problem);
    return !too_slow;
  }

  void check(const Trial& trial, const Problem& problem) {
    // A GPU kernel's first call may wait for the driver to compile it.
    const bool compiles = entrant_.checked.cases++ == 0 && entrant_.kernel.device != Device::kCpu;
    const Reply reply = run(*entrant_.worker, trial, problem, compiles ? kCompileTimeouts : 1);
    pace_.note(problem, reply.outcome.cpu_seconds);
    entrant_.verdict = reply.verdict;
    if (reply.verdict.passed()) {
      std::vector<Problem>& earlier = entrant_.checked.earlier;
      earlier = {earlier.empty() ? problem : earlier.front(), problem};
    }
    entrant_.uses_threads = entrant_.uses_threads || reply.outcome.uses_threads || reply.outcome.had_threads;
    if (second_ && reply.verdict.status != Status::kSkipped && reply.verdict.status != Status::kTimeout)
      check_second_build(trial, problem);
  }

 private:
  Reply run(Worker& worker, const Trial& trial, const Problem& problem, double timeouts) const {
    const double timeout = terms_.timeout * timeouts + problem.flops() / kCrawl / 10;
    const double end = now() + (terms_.replay ? kRaceSecondsInReplay : kRaceSeconds);
    for (int chance = 1;; ++chance) {
      Reply reply = trial.check(worker, timeout);
      const bool may_race = reply.outcome.had_threads && entrant_.kernel.device == Device::kCpu &&
                            (problem.threads > 1 || terms_.replay) && problem.edit == Edit::kNone;
      const bool enough = chance >= (terms_.replay ? kRaceChancesInReplay : kRaceChances) || now() > end;
      if (!reply.verdict.passed() || !may_race || enough) return reply;
    }
  }

  void check_second_build(const Trial& trial, const Problem& problem) {
    const double seconds = second_pace_.seconds_for(problem);
    if (!terms_.replay && (seconds > kLongestSecondCase || second_pace_.spent() + seconds > kAllSecondCases)) return;
    const Reply reply = run(*second_, trial, problem, 4);
    second_pace_.note(problem, reply.outcome.cpu_seconds);
    ++entrant_.checked.in_second_build;
    if (reply.verdict.passed()) return;
    second_.reset();
    // This build is slower and has larger frames, so it may be late or out of stack through no fault.
    if (reply.verdict.status == Status::kTimeout || reply.outcome.fault.kind == Fault::kStackOverflow) return;
    entrant_.second_failure = reply;
  }

  Entrant& entrant_;
  const CheckTerms& terms_;
  std::unique_ptr<Worker> second_;
  Pace pace_, second_pace_;
};

}  // namespace

void run_checks(std::vector<Entrant*> entrants, const std::vector<Problem>& checks, Reference& reference,
                const CheckTerms& terms) {
  const Interface interface = entrants.front()->interface;
  const std::vector<Problem> cases = terms.replay ? checks : interface.adapt(checks);
  std::vector<Candidate> candidates;
  candidates.reserve(entrants.size());
  for (Entrant* entrant : entrants) candidates.emplace_back(*entrant, reference.arena(), terms);

  for (const Problem& problem : cases) {
    if (!interface.takes(problem) || !reference.has_room_for(problem)) continue;
    show_progress(format("check %td of %zu", &problem - cases.data() + 1, cases.size()));
    std::vector<Candidate*> wanting;
    for (Candidate& candidate : candidates) {
      if (candidate.wants(problem)) wanting.push_back(&candidate);
    }
    if (wanting.empty()) continue;
    const Trial trial = Trial::for_check(problem, reference);
    for (Candidate* candidate : wanting) candidate->check(trial, problem);
  }
  for (Entrant* entrant : entrants) {
    entrant->only_second_build_failed = entrant->verdict.passed() && entrant->second_failure;
    if (entrant->only_second_build_failed) entrant->verdict = entrant->second_failure->verdict;
  }
}

}  // namespace lab
