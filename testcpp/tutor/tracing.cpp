// The hypothesis that a kernel multiplies entries that do not belong together.
//
// One operand's entries are numbered, and the other is 1 at one step of the sum and 0 elsewhere. Each entry
// of C then holds the number of the entry that was really used at that step.
#include <map>
#include <utility>

#include "causes.h"
#include "copies.h"

namespace lab {
namespace {

// No sum of several numbers is a number, and a float holds them all.
constexpr double kFirstNumber = 1 << 22;

// An entry that is off by so much belongs to another block, not to another line of an unrolled loop.
constexpr Index kSmallestBlock = 16;

// A lane is a row of A or a column of B.
struct Use {
  Which which;
  Cell cell;
  Index step, used_lane, used_step;
  Index used_offset, right_offset;  // in memory
  Problem problem;

  Index lane() const { return which == kA ? cell.i : cell.j; }
  Index lanes_off() const { return std::abs(used_lane - lane()); }
  Index steps_off() const { return std::abs(used_step - step); }

  std::string text() const {
    const auto entry = [&](Index lane, Index p) {
      return which == kA ? format("A(%td, %td)", lane, p) : format("B(%td, %td)", p, lane);
    };
    return format("C(%td, %td) gets ", cell.i, cell.j) + entry(used_lane, used_step) + " in place of " +
           entry(lane(), step);
  }
};

// The misuses at one step.
std::vector<Use> trace(const Problem& problem, Which which, Index step, Probe& probe) {
  Experiment x(problem);
  Dense &numbered = which == kA ? x.A : x.B, &other = which == kA ? x.B : x.A;
  const Index count = std::ssize(numbered.entries);
  for (Index at = 0; at < count; ++at) numbered.entries[at] = kFirstNumber + double(at);
  other.fill(0);
  x.C.fill(0);
  for (Index lane = 0; lane < (which == kA ? problem.n : problem.m); ++lane)
    (which == kA ? other(step, lane) : other(lane, step)) = 1;
  const Dense C = probe.run(x, false).C;
  std::vector<Use> misuses;
  for (Index at = 0; at < std::ssize(C.entries); ++at) {
    const double number = C.entries[at] - kFirstNumber;
    if (!(number >= 0 && number < double(count))) continue;
    const Index row = Index(number) % numbered.rows, col = Index(number) / numbered.rows;
    const Use use{which,
                  {at % C.rows, at / C.rows},
                  step,
                  which == kA ? row : col,
                  which == kA ? col : row,
                  (which == kA ? x.call.a : x.call.b).offset_of(row, col),
                  which == kA ? x.call.a.offset_of(at % C.rows, step) : x.call.b.offset_of(step, at / C.rows),
                  problem};
    if (use.lanes_off() + use.steps_off() > 0) misuses.push_back(use);
  }
  return misuses;
}

// A wrong stride finds other entries once the columns lie further apart. A wrong index finds the same.
bool comes_from_a_stride(const Use& use, Probe& probe) {
  const bool square = probe.subject.interface.square();
  Problem wider = use.problem;
  ++(square ? wider.m : wider.padding);
  std::map<std::pair<Index, Index>, Use> then;
  for (const Use& u : trace(probe.subject.interface.nearest(wider), use.which, use.step, probe))
    then.emplace(std::pair(u.cell.i, u.cell.j), u);
  bool moved = false, same_offsets = true;
  for (const Use& before : trace(use.problem, use.which, use.step, probe)) {
    const auto after = then.find({before.cell.i, before.cell.j});
    const bool found = after != then.end();
    moved = moved || !found || after->second.used_lane != before.used_lane ||
            after->second.used_step != before.used_step;
    same_offsets = same_offsets && found && after->second.used_offset == before.used_offset;
  }
  // A square's k grows with its stride, and that changes its panels too.
  return moved && (!square || same_offsets);
}

std::vector<Use> misuses_in(const std::vector<Problem>& cases, Probe& probe) {
  std::vector<Use> misuses;
  for (Problem problem : cases) {
    const bool cheap = problem.flops() < 1e6;
    problem = spaced_out(problem, probe);
    problem.alpha = problem.beta = 1;
    for (Index step = 0; step < problem.k; ++step) {
      if (step >= (cheap ? 8 : 1) && step < problem.k - (cheap ? 3 : 1)) continue;
      for (const Which which : {kA, kB}) {
        const std::vector<Use> more = trace(problem, which, step, probe);
        misuses.insert(misuses.end(), more.begin(), more.end());
      }
    }
  }
  return misuses;
}

// A slip in one index keeps the other. Reading a buffer in the wrong order does not.
bool is_scrambled(const Use& use) {
  const Index least = std::min(use.lanes_off(), use.steps_off());
  return least > 0 && least < kSmallestBlock;
}

bool is_from_another_block(const Use& use) { return use.lanes_off() + use.steps_off() >= kSmallestBlock; }

// The smallest case shows a missing offset best. Only larger ones show a pattern within the tiles.
std::vector<Use> misuses_near(const Problem& smallest, Probe& probe) {
  std::vector<Use> misuses = misuses_in({smallest}, probe);
  if (smallest.flops() >= 2e5 ||
      (!misuses.empty() && std::all_of(misuses.begin(), misuses.end(), is_from_another_block)))
    return misuses;
  Problem several_tiles = smallest;
  several_tiles.m += 38, several_tiles.n += 34, several_tiles.k += 10;
  for (const Use& use : misuses_in({larger_cases(smallest, probe).front(), several_tiles}, probe))
    misuses.push_back(use);
  return misuses;
}

}  // namespace

// The scalars are right by now, so an entry that loses its old value, or gets another's, is the wrong entry.
Finding misplaced_result(const Failure& failure, Probe&) {
  if (!failure.formula || !failure.formula->terms.front().old_c) return {};
  return Cause{"wrong-index", "step1.md#the-contract",
               "Something else is stored in an entry of C: " + failure.formula->text() +
                   ". Check the index and the stride wherever C, or a copy of it, is loaded or stored."};
}

Finding misplaced_entries(const Failure& failure, Probe& probe) {
  const std::vector<Use> misuses = misuses_near(failure.problem, probe);
  if (misuses.empty()) return {};
  const auto first = [&](const auto& test) {
    const auto found = std::find_if(misuses.begin(), misuses.end(), test);
    return found == misuses.end() ? nullptr : &*found;
  };
  const Use* scrambled = first(is_scrambled);
  // Without a copy there is no pattern to find, and the smallest case shows the slip best.
  const bool copied = copies((scrambled ? *scrambled : misuses.front()).which, failure.problem, probe);
  if (!copied && !is_scrambled(misuses.front())) scrambled = nullptr;
  const Use* other_lane = first([](const Use& u) { return u.lanes_off() > 0; });
  const Use& use = scrambled ? *scrambled : other_lane ? *other_lane : misuses.front();
  const std::string operand(1, "AB"[use.which]);
  const auto cause = [&](const char* name, const char* lesson, const std::string& why) {
    const bool elsewhere = use.problem.shape_text() != failure.problem.shape_text();
    return Cause{name, lesson, (elsewhere ? "At " + use.problem.shape_text() + ", " : "") + use.text() + why};
  };

  if (use.used_lane == use.step && use.used_step == use.lane() && is_from_another_block(use))
    return cause("wrong-index", "step2.md#blocked",
                 ": the row and the column of a block of " + operand + " are swapped.");
  if (use.used_offset != use.right_offset && (use.right_offset - use.used_offset) % 65'536 == 0)
    return cause("wrong-index", "step1.md#the-contract",
                 ", a multiple of 65536 elements away: the index wraps round in too narrow a type.");
  if (comes_from_a_stride(use, probe)) {
    return cause("leading-dimension", "step1.md#the-contract",
                 ": the index into " + operand +
                     " is made with a wrong stride. What multiplies its row, and what its column?");
  }

  if (Problem alone = use.problem; std::exchange(alone.threads, 1) > 1 && probe.run(alone).right()) {
    return cause("wrong-index", "step3.md#threads",
                 ", but not with one thread. Does each thread's part of " + operand +
                     " start at the same offset as its part of C?");
  }
  if (scrambled && copied) {
    return cause("packing-mismatch", "step2.md#packed",
                 ": the copy of " + operand +
                     " is read in another order than it was written. Do the two agree on its order, on the "
                     "height of a panel, on where the next starts, and on the last, partial one?");
  }
  if (scrambled) {
    return cause("wrong-index", "step1.md#the-contract",
                 ": both its row and its column are wrong. Check how the index into " + operand +
                     " is computed, the brackets of any macro too.");
  }
  const auto mirrored = [&](Which which) {
    return first([=](const Use& u) {
      return u.which == which && u.lanes_off() == 1 && u.used_lane == u.cell.i + u.cell.j - u.lane();
    });
  };
  if (mirrored(kA) && mirrored(kB))
    return cause("transposed", "step1.md#register_tile", ": a tile of C is stored transposed.");
  if (failure.is_at_partial_tile() && !first([](const Use& u) { return u.steps_off() > 0; })) {
    return cause(
        "wrong-index", "step2.md#packed",
        ", so the sums of a partial tile reach the wrong entries. If they pass through a scratch tile, is "
        "that read with the stride that it was written with? Check the edge's offsets too.");
  }
  if (is_from_another_block(use)) {
    return cause("wrong-index", "step2.md#blocked",
                 ", from another block. Is a block's offset missing or wrong" +
                     std::string(copied ? ", or is the copy of an earlier block used again?" : "?"));
  }
  if (use.steps_off() > 0) {
    return cause("k-step", "step1.md#register_tile",
                 ": A and B are out of step in the loop over k. Check each unrolled line, that both pointers "
                 "advance, and "
                 "that no vector is loaded where one number should be broadcast.");
  }
  return cause(
      "wrong-index", "step1.md#register_tile",
      ". Check the index of each unrolled line, the order of a vector's lanes, and each tile's offset.");
}

// For want of a pattern, the wrong terms themselves say which index to check.
Finding wrong_terms(const Failure& failure, Probe& probe) {
  if (!failure.formula) return {};
  const std::vector<Term>& terms = failure.formula->terms;
  const auto all = [&](const auto& test) { return std::all_of(terms.begin(), terms.end(), test); };
  const auto cause = [&](const char* name, const char* advice) {
    return Cause{name, "step1.md#naive", failure.formula->text() + ". " + advice};
  };
  if (all([](const Term& term) { return same(term.weight, -term.right_weight); }))
    return cause("sign", "A term is subtracted where it should be added.");
  const bool all_lost = all([](const Term& term) { return term.is_lost(); });
  if (all_lost && failure.seen.had_threads && probe.subject.on_cpu) {
    return cause("lost-terms",
                 "It uses threads. Does some thread's share get lost, or does a thread read a private or "
                 "thread_local buffer that only another has filled?");
  }
  if (all_lost)
    return cause("lost-terms",
                 "Either a loop does not reach those terms, or an index leads to zeros, outside A or B or in "
                 "a buffer.");
  if (all([](const Term& term) { return term.right_weight != 0; }))
    return cause("computed-twice", "Check the loops' bounds, and where sums are cleared.");
  return cause("wrong-index", "Check the indices that lead to those entries.");
}

}  // namespace lab
