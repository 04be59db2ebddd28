// Finds the smallest and plainest case on which a kernel still fails in the same way.
#include <algorithm>
#include <functional>

#include "failure.h"

namespace lab {
namespace {

constexpr Index kSideForRaces = 48;
constexpr int kTries = 12;  // for a failure that comes and goes

class Shrinker {
 public:
  Shrinker(Failure& failure, Probe& probe, const Fixed& fixed)
      : failure_(failure), probe_(probe), fixed_(fixed) {}

  void run() {
    if (!reproduce() && !reproduce_with_more_work()) return;
    change([](Problem& p) { p.threads = 1; });
    look_for_variation();
    make_smallest();
    prefer_a_bug_of_padding();
    if (needs_padding_) make_smallest();
    // In the very smallest case threads seldom overlap, and a replay might pass.
    if (failure_.varies && failure_.seen.had_threads && probe_.subject.on_cpu) {
      change([](Problem& p) {
        for (Index* side : {&p.m, &p.n, &p.k}) *side = std::max(*side, kSideForRaces);
      });
    }
    // In a row-major case, transposing stores A or B by columns again. What is still by rows then matters.
    if (failure_.problem.row_major) {
      change([](Problem& p) { p.transa = 't'; });
      change([](Problem& p) { p.transb = 't'; });
    }
    // Padding tells the row after the last from the column after the last.
    const std::optional<Location>& location = failure_.seen.fault_location;
    if (location && !location->inside && failure_.problem.padding == 0)
      change([](Problem& p) { p.padding = 8; });
  }

 private:
  void make_smallest() {
    for (Problem before{.m = -1}; before != failure_.problem;) {
      before = failure_.problem;
      lower(std::max({before.m, before.n, before.k}), [](Problem& p, Index size) {
        for (Index* side : {&p.m, &p.n, &p.k}) *side = std::min(*side, size);
      });
      simplify();
      if (probe_.subject.interface.square()) continue;
      for (Index Problem::*side : {&Problem::k, &Problem::n, &Problem::m})
        lower(failure_.problem.*side, [=](Problem& p, Index size) { p.*side = size; });
    }
  }

  // A kernel that keeps something between calls fails only after another. As the case shrinks, so does that.
  using Earlier = std::function<std::optional<Problem>(Problem)>;

  std::vector<Earlier> kinds_of_earlier_call() const {
    const Interface& interface = probe_.subject.interface;
    std::vector<Earlier> kinds = {
        [&](Problem p) { return p.m += 24, p.n += 24, p.k += 24, p.seed = 0, interface.nearest(p); },
        [](Problem p) { return p; }, [](Problem p) { return ++p.seed, p; },
        [](Problem p) { return p.edit = p.edit == Edit::kNone ? Edit::kInA : Edit::kNone, p; }};
    for (const Problem& check : failure_.earlier_checks)
      kinds.emplace_back([=](const Problem&) { return check; });
    return kinds;
  }

  bool reproduce() {
    const auto fails = [&](const Earlier& earlier, bool varies) {
      const Attempt attempt = probe_.attempt(failure_.problem, earlier(failure_.problem));
      if (!is_failure(attempt.verdict.status)) return false;
      earlier_ = earlier;
      failure_.seen = attempt, failure_.earlier = earlier(failure_.problem);
      failure_.reproduced = true, failure_.varies = varies;
      return true;
    };
    const std::vector<Earlier> kinds = kinds_of_earlier_call();
    for (int round = 0; round < 4 * kTries; ++round) {
      if (fails([](const Problem&) { return std::nullopt; }, round > 0)) return true;
      // A race fails now and then whatever came before, so the earlier call must do it every time.
      const auto is_needed = [&](const Earlier& kind) {
        return fails(kind, false) && (!failure_.seen.had_threads ||
                                      (fails(kind, false) && fails(kind, false) && fails(kind, false)));
      };
      if (round == kTries / 4 && std::any_of(kinds.begin(), kinds.end(), is_needed)) return true;
    }
    if (failure_.reproduced) failure_.varies = true;
    return failure_.reproduced;
  }

  // Threads that have little to do seldom overlap.
  bool reproduce_with_more_work() {
    if (!failure_.uses_threads) return false;
    const Problem first = failure_.problem;
    for (Index* side : {&failure_.problem.m, &failure_.problem.n, &failure_.problem.k}) *side += 192;
    if (reproduce()) return failure_.varies = true;
    failure_.problem = first;
    return false;
  }

  // Most hypotheses pad the matrices, and would then meet a wrong leading dimension besides the bug at hand.
  // So if there is one, it is the bug to report, on cases that pass without the padding.
  void prefer_a_bug_of_padding() {
    if (failure_.problem.padding > 0 || probe_.subject.interface.square() || probe_.uses_second_build())
      return;
    for (const Index size : {4, 48}) {
      Problem problem{.m = size, .n = size, .k = size, .precision = failure_.problem.precision, .padding = 8};
      problem = probe_.subject.interface.nearest(fixed_.applied_to(problem));
      const Attempt padded = probe_.attempt(problem);
      if (!is_failure(padded.verdict.status) || !passes_unpadded(problem) || padded.had_threads) continue;
      failure_.problem = problem, failure_.seen = padded, failure_.earlier = {}, failure_.varies = false;
      earlier_ = [](const Problem&) { return std::nullopt; };
      needs_padding_ = true;
      return;
    }
  }

  bool passes_unpadded(Problem problem) const {
    problem.padding = 0;
    return probe_.attempt(problem).verdict.passed();
  }

  // Another kind of ending is likely another bug.
  bool fails_alike(const Attempt& attempt) const {
    const Fault &fault = attempt.fault, &before = failure_.seen.fault;
    return attempt.verdict.status == failure_.seen.verdict.status &&
           (fault.kind == before.kind || (fault.is_access() && before.is_access()));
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
      attempt = probe_.attempt(problem, earlier_(problem));
      if (!fails_alike(attempt)) return false;
    }
    if (needs_padding_ && !passes_unpadded(problem)) return false;
    failure_.earlier = earlier_(problem);
    failure_.problem = problem;
    failure_.seen = attempt;
    return true;
  }

  void simplify() {
    change([](Problem& p) { p.batch = 1; });
    change([](Problem& p) { p.threads = 1; }) || change([](Problem& p) { p.threads = 2; });
    change([](Problem& p) { p.make_strides_plain(); });
    if (failure_.problem.backward != Problem().backward)
      change([](Problem& p) { p.backward = {}, p.steps = {2, 2, 2}; });
    for (int which = 0; which < 3; ++which) {
      change([=](Problem& p) { p.steps[which] = 1; });
      change([=](Problem& p) { p.backward[which] = false; });
    }
    change([](Problem& p) { p.edit = Edit::kNone; });
    change([](Problem& p) { p.row_major = false, p.transa = p.transb = 'n'; });
    change([](Problem& p) { p.row_major = false; });
    // A BLAS gets a row-major product as the transposed one, in which A and B have changed places.
    if (failure_.problem.row_major && !probe_.subject.interface.any_strides)
      change([](Problem& p) { p.row_major = false, std::swap(p.m, p.n), std::swap(p.transa, p.transb); });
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
    // A fault of whole blocks shows only at their multiples.
    for (const Index factor : {2, 3, 5, 7, 17}) {
      while (size > 256 && size % factor == 0 && fails_at(size / factor)) size /= factor;
    }
    Index passes = 0;
    while (passes + 1 < size) {
      const Index next = passes < 9 ? passes + 1 : std::min(2 * passes - 1, (passes + size) / 2);
      (fails_at(next) ? size : passes) = next;
    }
  }

  Failure& failure_;
  Probe& probe_;
  const Fixed& fixed_;
  Earlier earlier_;
  bool needs_padding_ = false;
};

}  // namespace

void shrink(Failure& failure, Probe& probe, const Fixed& fixed) { Shrinker(failure, probe, fixed).run(); }

}  // namespace lab
