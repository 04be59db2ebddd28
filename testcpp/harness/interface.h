// What a kernel's signature can express. It is tested on nothing else.
#pragma once

#include <vector>

#include "problem.h"

namespace lab {

struct Interface {
  Signature signature = Signature::kFull;
  bool row_major = false;  // another course's kernel has one layout, which the user names

  bool square() const { return signature == Signature::kSquare; }

  // A square one has the problem's largest dimension.
  Problem nearest(Problem problem) const;
  bool takes(const Problem& problem) const { return nearest(problem) == problem; }

  // The nearest of each, but with cubes kept small enough for a slow kernel.
  std::vector<Problem> adapt(const std::vector<Problem>& checks) const;

  std::string limits() const;  // "C += A B on square, column-major matrices"
};

}  // namespace lab
