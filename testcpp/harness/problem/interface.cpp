#include "interface.h"

#include "testcpp/plugin/text.h"

namespace lab {
namespace {

constexpr Index kLargestQuickCube = 310;

// Whole blocks of the sizes that people choose, and then just past them.
constexpr Index kLargeCubes[] = {129, 191, 200, 240, 256, 384, 512, 531, 1043, 2069};

}  // namespace

Problem Interface::nearest(Problem problem) const {
  if (!any_strides) problem.make_strides_plain();
  // The entries of C are always distinct.
  if (problem.steps[2] == 0 && (problem.row_major ? problem.n : problem.m) > 1) problem.steps[2] = 1;
  if (signature != Signature::kFull) {
    problem.alpha = problem.beta = 1;
    problem.transa = problem.transb = 'n';
    problem.row_major = row_major;
    // No course's driver passes an empty matrix, and some kernels assert that.
    for (Index* side : {&problem.m, &problem.n, &problem.k}) *side = std::max<Index>(*side, 1);
  }
  if (square()) {
    problem.m = problem.n = problem.k = std::max({problem.m, problem.n, problem.k});
    problem.padding = 0;
  }
  problem.m = round_up(problem.m, multiples[0]);
  problem.n = round_up(problem.n, multiples[1]);
  problem.k = round_up(problem.k, multiples[2]);
  return problem;
}

std::vector<Problem> Interface::adapt(const std::vector<Problem>& checks) const {
  std::vector<Problem> adapted;
  const auto add = [&](const Problem& problem) {
    Problem last = adapted.empty() ? Problem{.m = -1} : adapted.back();
    last.seed = problem.seed;
    if (problem != last) adapted.push_back(problem);
  };
  for (const Problem& check : checks) {
    Problem problem = nearest(check);
    if (square() && problem.m > kLargestQuickCube) {
      if (problem.values == Values::kUniform && problem.threads == 1) continue;
      problem.m = problem.n = problem.k = 97 + problem.m % 64;
      problem = nearest(problem);
    }
    add(problem);
  }
  for (const Index size : kLargeCubes) {
    if (!square() || checks.empty()) break;
    const Problem& last = checks.back();
    add(nearest({.m = size, .precision = last.precision, .threads = last.threads, .seed = last.seed}));
  }
  // Strassen's method fails these by design, which would hide any other bug in it.
  const auto is_scaled = [](const Problem& problem) { return problem.values == Values::kBadlyScaled; };
  std::vector<Problem> scaled;
  std::copy_if(adapted.begin(), adapted.end(), std::back_inserter(scaled), is_scaled);
  std::erase_if(adapted, is_scaled);
  adapted.insert(adapted.end(), scaled.begin(), scaled.end());
  return adapted;
}

std::string Interface::limits() const {
  if (signature == Signature::kFull) return "matrices with a leading dimension";
  return format("C += A B on %s%s-major matrices", square() ? "square, " : "untransposed, ",
                row_major ? "row" : "column");
}

std::string Interface::multiples_text() const {
  if (square()) return format("n is a multiple of %td", multiples[0]);
  std::vector<std::string> clauses;
  for (int side = 0; side < 3; ++side) {
    if (multiples[side] > 1)
      clauses.push_back(
          format("%c %sof %td", "mnk"[side], clauses.empty() ? "is a multiple " : "", multiples[side]));
  }
  const std::string last = clauses.back();
  clauses.pop_back();
  return clauses.empty() ? last : join(clauses, ", ") + " and " + last;
}

}  // namespace lab
