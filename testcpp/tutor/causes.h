// The hypotheses. Each makes a prediction, tests it on the kernel, and names its cause only if it held.
// To add one, declare it here, give it a place in kHypotheses, and add wrong kernels to testcpp/wrong/.
#pragma once

#include "failure.h"
#include "testcpp/plugin/text.h"

namespace lab {

struct Cause {
  const char* name;
  const char* lesson;  // under docs/
  std::string text;
  std::optional<Problem> picture = {};     // a case whose map shows it better than the smallest
  std::vector<std::string> warnings = {};  // the compiler's flags whose warnings may point at it
};

using Finding = std::optional<Cause>;
using Hypothesis = Finding(const Failure& failure, Probe& probe);

// endings.cpp: how it ends
Hypothesis own_buffer, ended_itself, hang, late_threads;
// memory.cpp: where it reads and writes
Hypothesis unaligned_access, writes_to_input, stale_memory, remembered_inputs, kept_state, past_the_edge,
    out_of_bounds;
// races.cpp: how its threads share the work
Hypothesis missing_barrier, race, rare_race;
// arithmetic.cpp: its types and operators
Hypothesis narrow_type, wrong_operator;
// values.cpp: the numbers that it is given
Hypothesis unusual_values;
// arguments.cpp: how it takes sizes and strides
Hypothesis assumed_strides, assumed_layout, misread_arguments, assumed_no_padding;
// tracing.cpp: which entries it multiplies
Hypothesis misplaced_result, misplaced_entries, wrong_terms;
// sums.cpp: how much each term counts
Hypothesis reads_c, sum_not_reset, wrong_scalars, wrong_steps;
// coverage.cpp: how far its loops get
Hypothesis lost_whole_block, left_out;

// These need no experiment: the kernel was caught in the act.
constexpr Hypothesis* kObservations[] = {own_buffer, ended_itself, hang, rare_race};

// The first that holds is reported. One bug has several symptoms, so causes come before their effects: a
// wrong stride also reads past the edge, and a wrongly packed panel also loses terms.
constexpr Hypothesis* kHypotheses[] = {
    unaligned_access,   writes_to_input,   missing_barrier, late_threads,      race,
    assumed_strides,    remembered_inputs, reads_c,         stale_memory,      narrow_type,
    unusual_values,     wrong_operator,    assumed_layout,  misread_arguments, past_the_edge,
    assumed_no_padding, sum_not_reset,     wrong_scalars,   misplaced_result,  misplaced_entries,
    lost_whole_block,   left_out,          wrong_steps,     wrong_terms,       kept_state,
    out_of_bounds};

// The smallest case often fits several hypotheses. These are like it, but larger, and each has another
// dimension for its longest.
inline std::vector<Problem> larger_cases(const Problem& smallest, const Probe& probe) {
  std::vector<Problem> cases;
  for (const auto& [m, n, k] : {std::array{6, 3, 10}, {3, 12, 6}, {16, 6, 2}}) {
    Problem problem = smallest;
    problem.m += m, problem.n += n, problem.k += k;
    cases.push_back(probe.subject.interface.nearest(problem));
  }
  return cases;
}

// Whether the kernel is right on the smallest case and the larger ones, once `change` is made to each.
template <class Change>
bool cured_by(const Problem& smallest, Probe& probe, const Change& change) {
  std::vector<Problem> cases = larger_cases(smallest, probe);
  cases.insert(cases.begin(), smallest);
  return std::all_of(cases.begin(), cases.end(), [&](Problem problem) {
    change(problem);
    return probe.run(problem).right();
  });
}

// A multiple of nearly every tile.
inline Problem with_whole_tiles(Problem problem) {
  for (Index* side : {&problem.m, &problem.n, &problem.k}) *side = gemmlab::round_up(*side, 96);
  problem.padding = 0;
  return problem;
}

// With so much padding, a tile that overruns one column does not land in the next.
inline Problem spaced_out(Problem problem, const Probe& probe) {
  problem.padding = 64;
  return probe.subject.interface.nearest(problem);
}

// Whether it fails on a case smaller than any tile, and at no edge of a larger one.
inline bool fails_only_when_tiny(Problem problem, Probe& probe) {
  if (std::max({problem.m, problem.n, problem.k}) > 8) return false;
  for (const Index size : {49, 50, 51, 55}) {
    problem.m = problem.n = problem.k = size;
    if (!probe.attempt(problem).verdict.passed()) return false;
  }
  return true;
}
constexpr char kTinyAdvice[] =
    "Only the smallest sizes fail: does a bound such as n - 3 go below zero, or wrap round as an unsigned "
    "number?";

// "8" or "8-10"
inline std::string range_text(Index first, Index last) {
  return first == last ? format("%td", first) : format("%td-%td", first, last);
}

// Steps `begin` up to `end` of an entry's sum all count `weight` times.
struct Run {
  Index begin, end;
  double weight;
};

// Empty unless the entry is a weighted sum of its own terms A(i, p) B(p, j).
std::vector<Run> weigh_terms(const Problem& problem, Cell cell, Probe& probe);

// The smallest case, or if no product at all reaches C there, a larger one where some does.
std::optional<Problem> case_with_some_product(const Problem& smallest, Probe& probe);

}  // namespace lab
