#include "interface.h"

#include "text.h"

namespace lab {

Problem Interface::nearest(Problem problem) const {
  if (signature == Signature::kFull) return problem;
  problem.alpha = problem.beta = 1;
  problem.transa = problem.transb = 'n';
  problem.row_major = row_major;
  if (square()) {
    problem.m = problem.n = problem.k = std::max({problem.m, problem.n, problem.k});
    problem.padding = 0;
  }
  return problem;
}

std::vector<Problem> Interface::adapt(const std::vector<Problem>& checks) const {
  if (signature == Signature::kFull) return checks;
  std::vector<Problem> adapted;
  for (const Problem& check : checks) {
    Problem problem = nearest(check);
    if (square() && problem.m > 560) problem.m = problem.n = problem.k = 161 + problem.m % 128;
    if (!adapted.empty()) problem.seed = adapted.back().seed;
    if (!adapted.empty() && problem == adapted.back()) continue;
    problem.seed = check.seed;
    adapted.push_back(problem);
  }
  return adapted;
}

std::string Interface::limits() const {
  return format("C += A B on %s%s-major matrices", square() ? "square, " : "untransposed, ",
                row_major ? "row" : "column");
}

}  // namespace lab
