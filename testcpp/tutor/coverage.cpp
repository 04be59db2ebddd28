// The hypothesis that a kernel's loops leave out some rows, columns or steps.
#include "causes.h"
#include "copies.h"

namespace lab {
namespace {

constexpr struct Dimension {
  Index Problem::*size;
  char letter;
  const char* noun;
} kDimensions[] = {{&Problem::m, 'm', "row"}, {&Problem::n, 'n', "column"}, {&Problem::k, 'k', "step"}};

// With ones in A and B, each entry counts its terms. One that is never written stays -0.0.
Dense count_terms(Problem problem, Probe& probe) {
  problem.alpha = problem.beta = 1;
  Experiment x(spaced_out(problem, probe));
  x.A.fill(1);
  x.B.fill(1);
  x.C.fill(-0.0);
  return probe.run(x, false).C;
}

std::optional<Cell> first_with_terms(const Dense& counts) {
  for (Index at = 0; at < std::ssize(counts.entries); ++at) {
    if (counts.entries[at] != 0) return Cell{at % counts.rows, at / counts.rows};
  }
  return {};
}

// The first stretch of a dimension that gets no term. It is empty if there is none.
struct Gap {
  Index begin = 0, end = 0;
  Cell cell = {};

  bool empty() const { return begin == end; }
};

// Looks along the first line that has any terms, or along the last, where a forgotten corner lies.
std::optional<Gap> find_gap(const Dense& counts, Index k, const Dimension& dimension, bool last_line) {
  std::optional<Cell> cell = first_with_terms(counts);
  if (!cell) return {};
  if (last_line) cell = {counts.rows - 1, counts.cols - 1};
  if (dimension.letter == 'k') {
    const double count = counts(cell->i, cell->j);
    return count > 0 && count < double(k) ? Gap{Index(count), k, *cell} : Gap{};
  }
  const bool down = dimension.letter == 'm';
  const auto at = [&](Index index) { return down ? Cell{index, cell->j} : Cell{cell->i, index}; };
  const auto bare = [&](Index index) { return counts(at(index).i, at(index).j) == 0; };
  const Index size = down ? counts.rows : counts.cols;
  Gap gap;
  while (gap.begin < size && !bare(gap.begin)) ++gap.begin;
  for (gap.end = gap.begin; gap.end < size && bare(gap.end);) ++gap.end;
  gap.cell = at(std::min(gap.begin, size - 1));
  return gap;
}

Finding explain_gap(const Problem& problem, const Dense& counts, const Dimension& dimension, bool last_line,
                    const Failure& failure, Probe& probe) {
  const bool on_cpu = probe.subject.on_cpu, has_threads = failure.seen.had_threads && on_cpu;
  const std::optional<Gap> gap = find_gap(counts, problem.k, dimension, last_line);
  if (!gap || gap->empty()) return {};
  const Index size = problem.*dimension.size;
  const bool steps = dimension.letter == 'k', several = gap->end - gap->begin > 1;
  if (steps) {
    const std::vector<Run> runs = weigh_terms(spaced_out(problem, probe), gap->cell, probe);
    if (runs.size() != 2 || runs[1].weight != 0) return {};
  }
  const bool unwritten = !steps && std::signbit(counts(gap->cell.i, gap->cell.j));
  const std::string what =
      format("At %s, %s%s %s %s %s%s", problem.shape_text().c_str(), dimension.noun, several ? "s" : "",
             range_text(gap->begin, gap->end - 1).c_str(), several ? "were" : "was",
             unwritten ? "never written"
             : steps   ? "left out of the sum"
                       : "given no product",
             last_line ? " in the corner of C" : "");
  const auto closed_by = [&](const Dimension& changed, Index to) {
    Problem other = problem;
    other.*changed.size = to;
    if (probe.subject.interface.square()) other.m = other.n = other.k = to;
    const std::optional<Gap> left = find_gap(count_terms(other, probe), other.k, dimension, last_line);
    return left && left->empty();
  };

  for (const Dimension& other : kDimensions) {
    if (last_line || gap->end < size || problem.*other.size >= size || !closed_by(other, size)) continue;
    if (problem.*other.size + 1 == size || closed_by(other, size + 1)) {
      const std::string why =
          on_cpu || steps ? format("a loop over %c runs to %c.", dimension.letter, other.letter)
                          : format(
                                "the grid or a guard has %c in place of %c. Do the grid and the kernel "
                                "agree on which of its sides runs down C?",
                                other.letter, dimension.letter);
      return Cause{
          "mixed-sizes", "step1.md#the-contract",
          what + format(", but not once %c is as large as %c: ", other.letter, dimension.letter) + why,
          problem};
    }
  }
  for (Index tile = size - gap->begin + 1; gap->end == size && tile <= gap->begin; ++tile) {
    if (gap->begin % tile != 0 || !closed_by(dimension, gap->begin + tile)) continue;
    if (closed_by(dimension, size + tile)) continue;  // then it was this size, and not its remainder
    const auto groups_at = [&](Index length) {
      Problem other = problem;
      other.*dimension.size = length;
      return probe.run(Experiment(other), false).work_groups;
    };
    if (!steps && probe.subject.opencl && groups_at(size) < groups_at(gap->begin + tile)) {
      return Cause{
          "grid-rounded-down", "opencl.md#naive",
          what +
              format(": the grid is rounded down, and has no work-group for the last, partial tile of %td. "
                     "Count the groups with ceil_div.",
                     tile),
          problem};
    }
    const std::string divisor =
        tile == problem.threads ? format("the %td threads", tile)
        : steps && !on_cpu      ? format("%td, which is your tile or your number of slices", tile)
        : has_threads           ? format("%td, which is your tile or your number of threads", tile)
                                : format("your %s of %td", tile > 32 ? "block" : "tile", tile);
    return Cause{"dropped-tile", "step1.md#register_tile",
                 what + format(": %c = %td is not a multiple of ", dimension.letter, size) + divisor + ".",
                 problem};
  }
  if (unwritten && *std::max_element(counts.entries.begin(), counts.entries.end()) > double(problem.k)) {
    return Cause{
        "wrong-index", "step2.md#blocked",
        what + ", while other entries got too much. Is a block's offset missing from the index of C?",
        problem};
  }
  if (unwritten) {
    const std::string advice =
        !on_cpu ? format(". Check the grid's size, and how a thread finds its %s.", dimension.noun)
        : failure.is_at_partial_tile()
            ? format(". Check the mask, or the bounds of the loop, that picks the leftover %ss.",
                     dimension.noun)
            : format(". Check where the loops over %c start and stop.", dimension.letter);
    return Cause{"loop-bounds", "step1.md#register_tile", what + advice, problem};
  }
  if (steps || gap->begin == 0 || probe.subject.interface.square()) return {};
  for (Problem whole = problem; (whole.k = gemmlab::round_up(whole.k + 1, 8)) <= 512;) {
    if (!probe.run(whole).right()) continue;
    if (!copies(kA, problem, probe) && !copies(kB, problem, probe)) break;
    return Cause{"packing-mismatch", "step2.md#packed",
                 what + format(", but with k = %td all is well. Panels are laid out for a whole block of k "
                               "and read as if for this k, or the other way round.",
                               whole.k),
                 problem};
  }
  return {};
}

}  // namespace

std::optional<Problem> case_with_some_product(const Problem& smallest, Probe& probe) {
  Problem problem = smallest;
  // Primes, which are multiples of no tile.
  for (const Index size : {0, 11, 37, 67, 131, 263, 523}) {
    for (const Dimension& dimension : kDimensions)
      problem.*dimension.size = std::max(problem.*dimension.size, size);
    const Dense counts = count_terms(problem, probe);
    if (first_with_terms(counts) || counts.rows != problem.m) return problem;
  }
  return {};
}

Finding lost_whole_block(const Failure& failure, Probe& probe) {
  const auto is_lost = [](const Term& term) { return term.is_lost(); };
  if (failure.formula && !std::all_of(failure.formula->terms.begin(), failure.formula->terms.end(), is_lost))
    return {};
  for (const Dimension& dimension : kDimensions) {
    const Index size = failure.problem.*dimension.size;
    const auto passes_at = [&](Index length) {
      Problem other = failure.problem;
      other.*dimension.size = length;
      if (probe.subject.interface.square()) other.m = other.n = other.k = length;
      return probe.attempt(other).verdict.passed();
    };
    const auto fails_just_at = [&](Index length) {
      return !passes_at(length) && passes_at(length - 1) && passes_at(length + 1);
    };
    if (size < 4 || !fails_just_at(size) || !fails_just_at(2 * size) || !fails_just_at(3 * size)) continue;
    const char letter = probe.subject.interface.square() ? 'n' : dimension.letter;
    return Cause{"loop-bounds", "step2.md#blocked",
                 format("It loses terms only where %c is a multiple of %td, so when the last tile or block "
                        "is a whole one. "
                        "Is its length taken as a remainder, which is then 0, or does a bound have < for <=?",
                        letter, size)};
  }
  return {};
}

Finding left_out(const Failure& failure, Probe& probe) {
  if (failure.seen.verdict.status != Status::kWrong) return {};
  const std::optional<Problem> problem = case_with_some_product(failure.problem, probe);
  if (!problem) {
    const Dense counts = count_terms(failure.problem, probe);
    const bool adds_zeros = !counts.entries.empty() && !std::signbit(counts.entries.front());
    return Cause{"no-product", "step1.md#naive",
                 adds_zeros
                     ? "It adds only zeros to C, at any size up to 523. Is the sum, or a buffer that it is "
                       "made from, filled in a copy that is then lost, as when it is passed by value? Or "
                       "does the loop over k never run?"
                     : "It never adds any product to C, at any size up to 523. Is it still to be written, "
                       "does a loop never run, or does it work on a copy of C?"};
  }
  const Dense counts = count_terms(*problem, probe);
  for (const bool last_line : {false, true}) {
    for (const Dimension& dimension : kDimensions) {
      if (Finding finding = explain_gap(*problem, counts, dimension, last_line, failure, probe))
        return finding;
    }
  }
  return {};
}

}  // namespace lab
