// Hypotheses about how much each term, and the old C, counts in an entry.
#include "causes.h"

namespace lab {
namespace {

constexpr char kContract[] = "step1.md#the-contract";

// How many times the entry holds `part(experiment)`, if that is the same for two sets of random inputs.
template <class Part>
std::optional<double> weigh(const Problem& problem, Cell cell, Probe& probe, const Part& part) {
  double weights[2];
  for (std::uint64_t seed = 1, found = 0; found < 2; ++seed) {
    Experiment x(problem, seed);
    const double unit = part(x);
    if (unit == 0) continue;
    const Output output = probe.run(x, false);
    if (!output.finished) return {};
    weights[found++] = output.C(cell.i, cell.j) / unit;
  }
  return same(weights[0], weights[1]) ? std::optional(weights[0] + 0.0) : std::nullopt;
}

std::optional<double> weigh_old_c(const Problem& problem, Cell cell, Probe& probe) {
  return weigh(problem, cell, probe, [&](Experiment& x) {
    x.A.fill(0);
    return x.C(cell.i, cell.j);
  });
}

// Halves the range until each piece has one weight.
bool add_runs(const Problem& problem, Cell cell, Index begin, Index end, Probe& probe,
              std::vector<Run>& runs) {
  const std::optional<double> weight = weigh(problem, cell, probe, [&](Experiment& x) {
    x.C.fill(0);
    double sum = 0;
    for (Index p = 0; p < problem.k; ++p) {
      if (p < begin || p >= end) x.A(cell.i, p) = 0;
      sum += x.A(cell.i, p) * x.B(p, cell.j);
    }
    return sum;
  });
  if (!weight) {
    const Index middle = (begin + end) / 2;
    return middle > begin && add_runs(problem, cell, begin, middle, probe, runs) &&
           add_runs(problem, cell, middle, end, probe, runs);
  }
  if (runs.empty() || !same(runs.back().weight, *weight)) runs.push_back({begin, end, *weight});
  runs.back().end = end;
  return runs.size() < 100;
}

Cause wrong_weight_of_c(const Problem& problem, double weight, const std::vector<Run>& runs) {
  const double alpha = problem.alpha.real(), beta = problem.beta.real();
  const bool blocked = runs.size() > 1;
  if (weight == 0 && blocked) {
    return {"overwrites-c", "step2.md#blocked",
            format("Each block of k overwrites C: the old C and steps 0-%td are lost. Use += for =.",
                   runs.back().begin - 1)};
  }
  if (weight == 0)
    return {"overwrites-c", kContract,
            "C is overwritten, not added to: its old value is lost. Use += for =, or add beta C."};
  if (blocked && same(runs.front().weight, alpha * weight / beta)) {
    return {
        "beta-per-block", "step2.md#blocked",
        format("beta is applied once for each block of k, which has %td steps, so it also scales the earlier "
               "blocks' sums. Apply it once, before the loop over k.",
               runs.front().end)};
  }
  if (alpha != 1 && beta != alpha && same(weight, alpha))
    return {"alpha", kContract, "alpha multiplies the old C, in place of beta. alpha belongs to A B alone."};
  if (alpha != 1 && same(weight, alpha * beta))
    return {"alpha", kContract, "alpha multiplies the old C too. It belongs to A B alone."};
  if (weight == 1) {
    return {"beta", kContract,
            problem.k == 0 || alpha == 0
                ? "With k = 0 or alpha = 0 it leaves C alone, but C must still be scaled by beta."
                : format("beta is ignored: the old C counts once, though beta = %g.", beta)};
  }
  return {"beta", kContract,
          format("The old C counts %g times, though beta = %g. Is it scaled twice, or both loaded into the "
                 "sums and added to?",
                 weight, beta)};
}

// "steps 3, 7-8 are skipped, and step 2 is added 2 times"
std::string steps_text(const std::vector<Run>& runs) {
  std::vector<std::string> clauses;
  for (const bool skipped : {true, false}) {
    std::vector<std::string> ranges;
    for (const Run& run : runs) {
      if (run.weight != 1 && (run.weight == 0) == skipped)
        ranges.push_back(range_text(run.begin, run.end - 1));
    }
    if (ranges.size() > 6) ranges.resize(6), ranges.back() = "...";
    if (!ranges.empty()) clauses.push_back((skipped ? "skips p = " : "repeats p = ") + join(ranges, ", "));
  }
  return join(clauses, " and ");
}

const char* advice_on_steps(const std::vector<Run>& runs, bool on_cpu) {
  const bool skips = std::any_of(runs.begin(), runs.end(), [](const Run& run) { return run.weight == 0; });
  const auto repeated = std::find_if(runs.begin(), runs.end(), [](const Run& run) { return run.weight > 1; });
  if (!skips || repeated == runs.end()) {
    return on_cpu ? "Check the loop's bounds, its unrolled lines, and where the leftover steps start."
                  : "Check the loop's bounds and its step. If threads share out k, check how their sums are "
                    "added up.";
  }
  if (!on_cpu && repeated->end - repeated->begin > 1)
    return "So an old tile is used in place of a new one. Do the loads advance along k, and if there are "
           "several buffers, do they take turns?";
  return "So one partial sum stands where another should: check each unrolled line, or which lanes of a "
         "vector are added up at the end.";
}

}  // namespace

std::vector<Run> weigh_terms(const Problem& problem, Cell cell, Probe& probe) {
  std::vector<Run> runs;
  return problem.k > 0 && add_runs(problem, cell, 0, problem.k, probe, runs) ? runs : std::vector<Run>();
}

Finding reads_c(const Failure& failure, Probe& probe) {
  Experiment x(failure.problem);
  if (x.problem.beta != 0.0 || !probe.run(x).right()) return {};
  x.C.fill(NAN);
  if (probe.run(x).wrong.empty()) return {};
  return Cause{
      "reads-c", kContract,
      "It reads C when beta = 0. C may then hold NaN, and 0 * NaN is NaN, so store without reading."};
}

Finding sum_not_reset(const Failure& failure, Probe& probe) {
  const Problem problem = spaced_out(failure.problem, probe);
  const Output output = probe.run(problem);
  if (output.wrong.empty()) return {};
  const Cell cell = output.wrong.front();
  // What the entry gets beyond its own sum, beside all of C.
  const auto surplus = [&](std::uint64_t seed) {
    Experiment x(problem, seed);
    x.C.fill(0);
    const Output result = probe.run(x, false);
    double extra = result.finished ? result.C(cell.i, cell.j) : NAN;
    for (Index p = 0; p < problem.k; ++p) extra -= problem.alpha.real() * x.A(cell.i, p) * x.B(p, cell.j);
    return std::pair(extra, result.C.entries);
  };
  const auto [extra, C] = surplus(1);
  const auto [other_extra, other_C] = surplus(2);
  if (extra == 0 || C.size() != other_C.size()) return {};
  const std::string entry = format("C(%td, %td)", cell.i, cell.j);
  if (probe.subject.simulated && output.has_nan() && std::isnan(extra) && std::isnan(other_extra)) {
    return Cause{
        "uninitialised", "step1.md#register_tile",
        "An array is read before it is set: whatever the inputs, " + entry +
            " is NaN, with which the simulator fills new arrays. Does each accumulator start at zero?"};
  }
  if (same(extra, other_extra)) {
    return Cause{"uninitialised", "step1.md#register_tile",
                 format("An accumulator does not start at zero: whatever the inputs, %s is off by %g.",
                        entry.c_str(), extra)};
  }
  for (Index at = 0; at < std::ssize(C); ++at) {
    if (!same(extra, C[at]) || !same(other_extra, other_C[at])) continue;
    return Cause{
        "uninitialised", "step1.md#register_tile",
        format("An accumulator is not set back to zero: %s gets its own sum plus that of C(%td, %td).",
               entry.c_str(), at % problem.m, at / problem.m)};
  }
  return {};
}

Finding wrong_scalars(const Failure& failure, Probe& probe) {
  const Problem problem = spaced_out(failure.problem, probe);
  const Output output = probe.run(problem);
  if (output.wrong.empty()) return {};
  const Cell cell = output.wrong.front();
  const double alpha = problem.alpha.real();
  const std::optional<double> old_c = weigh_old_c(problem, cell, probe);
  if (!old_c) return {};
  const std::vector<Run> runs = weigh_terms(problem, cell, probe);
  // An entry that has lost its sum as well was not overwritten by its own result.
  const bool has_own_sum =
      problem.k == 0 || alpha == 0 ||
      std::any_of(runs.begin(), runs.end(), [](const Run& run) { return run.weight != 0; });
  if (!same(*old_c, problem.beta.real()))
    return *old_c != 0 || has_own_sum ? Finding(wrong_weight_of_c(problem, *old_c, runs)) : std::nullopt;
  if (alpha == 1) return {};
  for (const Run& run : runs) {
    if (same(run.weight, alpha) || run.weight == 0) continue;
    const std::string how = run.weight == 1                   ? "ignored"
                            : same(run.weight, alpha * alpha) ? "applied twice"
                                                              : "misapplied";
    return Cause{
        "alpha", kContract,
        format("alpha is %s: in C(%td, %td) %s scaled by %g, though alpha = %g.%s", how.c_str(), cell.i,
               cell.j,
               runs.size() == 1 ? "A B is"
                                : ("the terms p = " + range_text(run.begin, run.end - 1) + " are").c_str(),
               run.weight, alpha,
               runs.size() == 1 ? "" : " It must multiply every partial sum and every block once.")};
  }
  return {};
}

Finding wrong_steps(const Failure& failure, Probe& probe) {
  const std::optional<Problem> base = case_with_some_product(failure.problem, probe);
  if (!base || base->alpha != 1.0) return {};
  Problem longer = *base;  // in which a pattern shows
  if (longer.k < 9) longer.k = 3 * longer.k + 8;
  for (const Problem& problem : {spaced_out(longer, probe), spaced_out(*base, probe)}) {
    const Output output = probe.run(problem);
    if (output.wrong.empty()) continue;
    const auto [i, j] = output.wrong.front();
    const std::vector<Run> runs = weigh_terms(problem, {i, j}, probe);
    const auto is_count = [](const Run& run) {
      return run.weight >= 0 && run.weight == std::floor(run.weight);
    };
    if (runs.empty() || !std::all_of(runs.begin(), runs.end(), is_count)) return {};
    if (runs.size() == 1) {
      if (runs[0].weight < 2) return {};
      if (failure.seen.had_threads && probe.subject.on_cpu) {
        return Cause{
            "computed-twice", "step3.md#threads",
            format("C(%td, %td) gets its whole sum %g times. Do several threads compute it? Each needs a "
                   "share of its own: in OpenMP, `parallel` without `for` has all of them do everything.",
                   i, j, runs[0].weight),
            problem};
      }
      return Cause{
          "computed-twice", "step1.md#register_tile",
          format("C(%td, %td) gets its whole sum %g times: tiles, blocks or edge cases overlap there. Does a "
                 "loop start too early or run too far, or do two branches both handle it?",
                 i, j, runs[0].weight),
          problem};
    }
    if (runs.size() == 2 && runs[0].weight == 0 && runs[0].end > 1 && runs[1].weight == 1) {
      return Cause{"overwrites-c", "step1.md#naive",
                   format("A sum is overwritten, not added to: with k = %td, only p = %s is left in C(%td, "
                          "%td). Use += for =.",
                          problem.k, range_text(runs[1].begin, problem.k - 1).c_str(), i, j)};
    }
    return Cause{"k-step", "step1.md#register_tile",
                 format("With k = %td, the sum for C(%td, %td) %s. %s", problem.k, i, j,
                        steps_text(runs).c_str(), advice_on_steps(runs, probe.subject.on_cpu))};
  }
  return {};
}

}  // namespace lab
