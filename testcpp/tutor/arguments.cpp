// Hypotheses that a kernel misreads its arguments: their sizes, strides or layout.
#include <functional>
#include <map>

#include "causes.h"

namespace lab {
namespace {

constexpr char kContractLesson[] = "step1.md#the-contract";

// The arguments as a kernel might take them.
struct Reading {
  std::array<Index, 3> sizes;  // m, n, k
  std::array<Operand, 3> operands;
};

struct Misreading {
  Cause cause;
  std::function<void(Reading&)> apply;
  bool in_every_entry;  // if not, entries may also be right, as when only the edge tiles have the bug
};

std::string names_of(int set) {
  constexpr const char* kNames[] = {"", "A", "B", "A and B", "C", "A and C", "B and C", "A, B and C"};
  return kNames[set];
}

// Each mistake, made in each set of the operands.
void add_stride_mistakes(std::vector<Misreading>& all) {
  using Mistake = std::function<void(Operand&, const Reading&)>;
  const auto add = [&](const char* name, const std::string& before, const std::string& after,
                       const Mistake& mistake) {
    for (const int set : {1, 2, 4, 3, 5, 6, 7}) {
      const auto apply = [=](Reading& reading) {
        const Reading truth = reading;
        for (int which = 0; which < 3; ++which) {
          if (set >> which & 1) mistake(reading.operands[which], truth);
        }
      };
      all.push_back({{name, kContractLesson, before + names_of(set) + after}, apply, set >= 4});
    }
  };
  add("leading-dimension", "It uses a dimension as the leading dimension of ",
      ". Columns may lie further apart than they are long.",
      [](Operand& operand, const Reading&) { operand.leading_dimension = operand.length(); });
  for (const bool tight : {false, true}) {
    add("transposed", "It indexes ", " transposed: it takes entry (j, i) for (i, j), or rows for columns.",
        [=](Operand& operand, const Reading&) {
          operand.by_rows = !operand.by_rows;
          if (tight) operand.leading_dimension = operand.length();
        });
  }
  for (int other = 0; other < 3; ++other) {
    add("leading-dimension", format("It uses %c as the leading dimension of ", "mnk"[other]), ".",
        [=](Operand& operand, const Reading& truth) { operand.leading_dimension = truth.sizes[other]; });
  }
  for (int other = 0; other < 3; ++other) {
    add("leading-dimension", format("It uses %c's leading dimension for ", "ABC"[other]), ".",
        [=](Operand& operand, const Reading& truth) {
          operand.leading_dimension = truth.operands[other].leading_dimension;
        });
  }
  add("layout", "It takes both strides of ",
      " to be 1. A matrix may be stored by rows or by columns: use both of its strides.",
      [](Operand& operand, const Reading&) { operand.leading_dimension = 1; });
}

void add_size_mistakes(std::vector<Misreading>& all) {
  for (int choice = 0; choice < 27; ++choice) {
    const std::array<int, 3> taken{choice % 3, choice / 3 % 3, choice / 9};
    std::vector<std::string> swaps;
    for (int size = 0; size < 3; ++size) {
      if (taken[size] != size)
        swaps.push_back(format("the loop over %c runs to %c", "mnk"[size], "mnk"[taken[size]]));
    }
    const auto apply = [=](Reading& reading) {
      reading.sizes = {reading.sizes[taken[0]], reading.sizes[taken[1]], reading.sizes[taken[2]]};
    };
    all.push_back(
        {{"mixed-sizes", kContractLesson,
          "It mixes up the sizes: " + join(swaps, ", and ") + ". A is m x k, B is k x n and C is m x n."},
         apply,
         true});
  }
}

// Multiplies as the misreading would, and compares that with what the kernel did.
bool predicts(const Misreading& misreading, const Experiment& x, const Output& output) {
  Reading reading{{x.problem.m, x.problem.n, x.problem.k}, {x.call.a, x.call.b, x.call.c}};
  misreading.apply(reading);
  const auto& [a, b, c] = reading.operands;
  std::map<Index, double> added;
  for (Index j = 0; j < reading.sizes[1]; ++j) {
    for (Index i = 0; i < reading.sizes[0]; ++i) {
      double& sum = added[c.offset_of(i, j)];
      for (Index p = 0; p < reading.sizes[2]; ++p)
        sum += x.at(kA, a.offset_of(i, p)) * x.at(kB, b.offset_of(p, j));
    }
  }
  const auto agrees = [&](Cell cell) {
    return same(output.C(cell.i, cell.j), x.C(cell.i, cell.j) + added[x.call.c.offset_of(cell.i, cell.j)]);
  };
  for (Index at = 0; misreading.in_every_entry && at < x.C.rows * x.C.cols; ++at) {
    if (!agrees({at % x.C.rows, at / x.C.rows})) return false;
  }
  return std::all_of(output.wrong.begin(), output.wrong.end(), agrees);
}

Finding misreading_at(const Problem& smallest, Probe& probe) {
  std::vector<Misreading> candidates;
  add_stride_mistakes(candidates);
  add_size_mistakes(candidates);
  bool any_wrong = false;
  for (const Problem& problem : larger_cases(smallest, probe)) {
    Experiment x(problem);
    x.junk_around = true;
    const Output output = probe.run(x);
    if (!output.finished) return {};
    any_wrong = any_wrong || !output.right();
    std::erase_if(candidates, [&](const Misreading& misreading) { return !predicts(misreading, x, output); });
  }
  return any_wrong && !candidates.empty() ? Finding(candidates.front().cause) : std::nullopt;
}

}  // namespace

// Shrinking has tried it with plain strides, and it passed.
Finding assumed_strides(const Failure& failure, Probe&) {
  const Problem& problem = failure.problem;
  if (problem.has_plain_strides()) return {};
  int spaced = 0;
  for (int which = 0; which < 3; ++which) spaced |= (problem.steps[which] > 1) << which;
  if (std::count(problem.steps.begin(), problem.steps.end(), 0) > 0)
    return Cause{"layout", kContractLesson,
                 "It is right only while no stride is 0. A view may repeat one row or column."};
  if (spaced == 0)
    return Cause{"layout", kContractLesson,
                 "It is right only while the strides are positive. A view may run backward through memory."};
  return Cause{"layout", kContractLesson,
               "It relies on a stride of " + names_of(spaced) +
                   " being 1. Either may be larger, or both, so test the very stride that you rely on."};
}

Finding assumed_layout(const Failure& failure, Probe& probe) {
  const Problem& problem = failure.problem;
  if (probe.subject.interface.signature != Signature::kFull) {
    if (probe.run(problem).right() ||
        !cured_by(problem, probe, [](Problem& p) { p.row_major = !p.row_major; }))
      return {};
    return Cause{
        "layout", "test_gemm.md#other-courses-kernels",
        problem.row_major
            ? "It is right for column-major matrices. Leave out --layout row."
            : "It is right for row-major matrices. If your course stores them so, add --layout row."};
  }
  const Call call = describe_call(problem);
  const int by_rows = call.a.by_rows + 2 * call.b.by_rows + 4 * call.c.by_rows;
  if (!by_rows ||
      !cured_by(problem, probe, [](Problem& p) { p.row_major = false, p.transa = p.transb = 'n'; }))
    return {};
  if (!probe.subject.interface.any_strides && !problem.row_major) {
    return Cause{"layout", kContractLesson,
                 "It is right with no transposes, but not with " + names_of(by_rows) +
                     " transposed. Check the index in that branch, and whose leading dimension it uses."};
  }
  return Cause{
      "layout", kContractLesson,
      "It is right for column-major matrices, but not with " + names_of(by_rows) +
          " stored by rows. Either it takes a row_stride to be 1, or its code for other strides is wrong."};
}

Finding misread_arguments(const Failure& failure, Probe& probe) {
  Problem problem = failure.problem;
  if (problem.alpha != 1.0 || problem.beta != 1.0 || std::max({problem.m, problem.n, problem.k}) > 36)
    return {};
  // Padding first, which tells a leading dimension from the size that it would otherwise equal.
  problem.padding = 3;
  const Finding padded = misreading_at(problem, probe);
  return padded || probe.subject.interface.square() ? padded : misreading_at(failure.problem, probe);
}

Finding assumed_no_padding(const Failure& failure, Probe& probe) {
  if (failure.problem.padding == 0 || !cured_by(failure.problem, probe, [](Problem& p) { p.padding = 0; }))
    return {};
  if (cured_by(failure.problem, probe, [](Problem&) {})) return {};
  return Cause{
      "leading-dimension", kContractLesson,
      "It is right only while each leading dimension equals its matrix's size. Somewhere a size, or another "
      "matrix's leading dimension, stands in for the right one."};
}

}  // namespace lab
