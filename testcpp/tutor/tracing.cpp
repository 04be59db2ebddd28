// The hypothesis that a kernel multiplies entries that do not belong together.
//
// One operand's entries are numbered, and the other is 1 at one step of the sum and 0 elsewhere. Each entry
// of C then holds the number of the entry that was really used at that step.
#include "causes.h"

namespace lab {
namespace {

// No sum of several numbers is a number, and a float holds them all.
constexpr double kFirstNumber = 1 << 22;

// A lane is a row of A or a column of B.
struct Use {
  Which which;
  Cell cell;
  Index step, used_lane, used_step;

  Index lane() const { return which == kA ? cell.i : cell.j; }

  std::string text() const {
    const auto entry = [&](Index lane, Index p) {
      return which == kA ? format("A(%td, %td)", lane, p) : format("B(%td, %td)", p, lane);
    };
    return format("C(%td, %td) gets ", cell.i, cell.j) + entry(used_lane, used_step) + " in place of " +
           entry(lane(), step);
  }
};

void trace(const Problem& problem, Which which, Index step, Probe& probe, std::vector<Use>& misuses) {
  Experiment x(problem);
  Dense &numbered = which == kA ? x.A : x.B, &other = which == kA ? x.B : x.A;
  const Index count = std::ssize(numbered.entries);
  for (Index at = 0; at < count; ++at) numbered.entries[at] = kFirstNumber + double(at);
  other.fill(0);
  x.C.fill(0);
  for (Index lane = 0; lane < (which == kA ? problem.n : problem.m); ++lane)
    (which == kA ? other(step, lane) : other(lane, step)) = 1;
  const Dense C = probe.run(x, false).C;
  for (Index at = 0; at < std::ssize(C.entries); ++at) {
    const double number = C.entries[at] - kFirstNumber;
    if (!(number >= 0 && number < double(count))) continue;
    const Index row = Index(number) % numbered.rows, col = Index(number) / numbered.rows;
    const Use use{which, {at % C.rows, at / C.rows}, step, which == kA ? row : col, which == kA ? col : row};
    if (use.used_lane != use.lane() || use.used_step != step) misuses.push_back(use);
  }
}

std::vector<Use> misuses_near(const Problem& smallest, Probe& probe) {
  std::vector<Problem> cases{smallest};
  const bool cheap = smallest.flops() < 2e5;
  if (cheap) {
    Problem several_tiles = smallest;
    several_tiles.m += 38, several_tiles.n += 34, several_tiles.k += 10;
    cases = {larger_cases(smallest, probe).front(), several_tiles, smallest};
  }
  std::vector<Use> misuses;
  for (Problem problem : cases) {
    problem = spaced_out(problem, probe);
    problem.alpha = problem.beta = 1;
    for (Index step = 0; step < problem.k; ++step) {
      if (step >= (cheap ? 8 : 1) && step < problem.k - (cheap ? 3 : 1)) continue;
      for (const Which which : {kA, kB}) trace(problem, which, step, probe, misuses);
    }
  }
  return misuses;
}

}  // namespace

Finding misplaced_entries(const Failure& failure, Probe& probe) {
  const std::vector<Use> misuses = misuses_near(failure.problem, probe);
  if (misuses.empty()) return {};
  const auto first = [&](const auto& test) {
    const auto found = std::find_if(misuses.begin(), misuses.end(), test);
    return found == misuses.end() ? nullptr : &*found;
  };
  // A slip in one index keeps the other. Reading a buffer in the wrong order does not.
  if (const Use* use = first([](const Use& u) { return u.used_lane != u.lane() && u.used_step != u.step; })) {
    return Cause{
        "packing-mismatch", "step2.md#packed",
        use->text() + format(": %c is read in another order than it was laid out. Do the packing and the "
                             "micro-kernel agree on a panel's height and order, on where the next starts, "
                             "and on the last, partial one?",
                             "AB"[use->which])};
  }
  const auto mirrored = [&](Which which) {
    return first([=](const Use& u) {
      return u.which == which && u.used_lane != u.lane() && u.used_lane == u.cell.i + u.cell.j - u.lane();
    });
  };
  if (mirrored(kA) && mirrored(kB))
    return Cause{"transposed", "step1.md#register_tile",
                 mirrored(kA)->text() + ": a tile of C is stored transposed."};
  const Use* use = first([](const Use& u) { return u.used_lane != u.lane(); });
  if (!use) use = &misuses.front();
  const Index distance = std::abs(use->used_lane - use->lane() + use->used_step - use->step);
  if (distance >= 16)
    return Cause{
        "wrong-index", "step2.md#blocked",
        use->text() + format(", which is %td away. Is a block's offset missing from an index?", distance)};
  if (use->used_step != use->step)
    return Cause{"k-step", "step1.md#register_tile",
                 use->text() +
                     ": A and B are out of step in the loop over k. Check each unrolled line, and that both "
                     "pointers advance."};
  return Cause{"wrong-index", "step1.md#register_tile",
               use->text() + ". Check the index of each unrolled line, and each tile's offset."};
}

}  // namespace lab
