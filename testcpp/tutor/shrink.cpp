// Finds the smallest and plainest case on which a kernel still fails in the same way.
#include <algorithm>

#include "failure.h"

namespace lab {
namespace {

constexpr int kTries = 12;  // for a failure that comes and goes

class Shrinker {
 public:
  Shrinker(Failure& failure, Probe& probe, const Fixed& fixed)
      : failure_(failure), probe_(probe), fixed_(fixed) {}

  void run() {
    if (!reproduce()) return;
    change([](Problem& p) { p.threads = 1; });
    look_for_variation();
    for (Problem before; before != failure_.problem;) {
      before = failure_.problem;
      lower(std::max({before.m, before.n, before.k}), [](Problem& p, Index size) {
        for (Index* side : {&p.m, &p.n, &p.k}) *side = std::min(*side, size);
      });
      simplify();
      if (probe_.subject.interface.square()) continue;
      for (Index Problem::*side : {&Problem::k, &Problem::n, &Problem::m})
        lower(failure_.problem.*side, [=](Problem& p, Index size) { p.*side = size; });
    }
    // Padding tells the row after the last from the column after the last.
    const std::optional<Location>& location = failure_.seen.fault_location;
    if (location && !location->inside && failure_.problem.padding == 0)
      change([](Problem& p) { p.padding = 8; });
  }

 private:
  // A kernel that keeps something between calls fails only after another, larger or the same.
  bool reproduce() {
    const Problem problem = failure_.problem;
    Problem larger = problem;
    larger.m += 24, larger.n += 24, larger.k += 24, larger.seed = 0;
    for (int round = 0; round < kTries; ++round) {
      for (const std::optional<Problem>& earlier : {std::optional<Problem>(), {larger}, {problem}}) {
        if (earlier && round != kTries / 2) continue;
        const Attempt attempt = probe_.attempt(problem, earlier);
        if (!is_failure(attempt.verdict.status)) continue;
        failure_ = {problem, attempt, earlier, true, round > 0 && !earlier};
        return true;
      }
    }
    return false;
  }

  void look_for_variation() {
    if (failure_.seen.verdict.status == Status::kTimeout) return;
    for (int round = 0; round < (failure_.seen.had_threads ? 2 * kTries : 1) && !failure_.varies; ++round) {
      const Attempt again = probe_.attempt(failure_.problem, failure_.earlier);
      failure_.varies =
          again.verdict.status != failure_.seen.verdict.status || again.result != failure_.seen.result;
    }
  }

  // Keeps the change if the kernel still fails; reliably, if it does not always.
  template <class Change>
  bool change(const Change& change) {
    Problem problem = failure_.problem;
    change(problem);
    problem = probe_.subject.interface.nearest(fixed_.applied_to(problem));
    if (problem == failure_.problem) return true;
    Attempt attempt;
    for (int round = 0; round < (failure_.varies ? 3 : 1); ++round) {
      attempt = probe_.attempt(problem, failure_.earlier);
      if (attempt.verdict.status != failure_.seen.verdict.status) return false;
    }
    failure_.problem = problem;
    failure_.seen = attempt;
    return true;
  }

  void simplify() {
    change([](Problem& p) { p.batch = 1; });
    change([](Problem& p) { p.threads = 1; }) || change([](Problem& p) { p.threads = 2; });
    change([](Problem& p) { p.row_major = false, p.transa = p.transb = 'n'; });
    change([](Problem& p) { p.row_major = false; });
    change([](Problem& p) { p.transa = 'n'; });
    change([](Problem& p) { p.transb = 'n'; });
    change([](Problem& p) { p.padding = 0; }) || change([](Problem& p) { p.padding = 1; });
    change([](Problem& p) { p.values = Values::kUniform; });
    change([](Problem& p) { p.alpha = 1; }) || change([](Problem& p) { p.alpha = 0.5; });
    change([](Problem& p) { p.beta = 1; }) || change([](Problem& p) { p.beta = 0.75; });
    change([](Problem& p) { p.placement = Placement::kAligned; });
    change([](Problem& p) { p.seed = 0; });
    for (Index Problem::*side : {&Problem::m, &Problem::n, &Problem::k})
      change([=](Problem& p) { p.*side = std::max<Index>(p.*side, 1); });
  }

  // Small sizes one by one, since tiles make failure come and go. Then by halving the interval.
  template <class Resize>
  void lower(Index size, const Resize& resize) {
    const auto fails_at = [&](Index smaller) { return change([&](Problem& p) { resize(p, smaller); }); };
    Index passes = 0;
    while (passes + 1 < size) {
      const Index next = passes < 9 ? passes + 1 : std::min(2 * passes - 1, (passes + size) / 2);
      (fails_at(next) ? size : passes) = next;
    }
  }

  Failure& failure_;
  Probe& probe_;
  const Fixed& fixed_;
};

}  // namespace

void shrink(Failure& failure, Probe& probe, const Fixed& fixed) { Shrinker(failure, probe, fixed).run(); }

}  // namespace lab
