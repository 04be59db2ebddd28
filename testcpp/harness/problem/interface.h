// What a kernel's signature can express. It is tested on nothing else.
#pragma once

#include <array>
#include <vector>

#include "problem.h"

namespace lab {

// What m, n and k must be multiples of.
using Multiples = std::array<Index, 3>;

struct Interface {
  Signature signature = Signature::kFull;
  bool row_major = false;           // another course's kernel has one layout, which the user names
  bool any_strides = false;         // a BLAS takes leading dimensions instead
  Multiples multiples = {1, 1, 1};  // more only for a kernel that has failed, and is right on whole tiles

  bool operator==(const Interface&) const = default;
  bool square() const { return signature == Signature::kSquare; }
  bool whole_tiles_only() const { return multiples != Multiples{1, 1, 1}; }

  // A square one has the problem's largest dimension.
  Problem nearest(Problem problem) const;
  bool takes(const Problem& problem) const { return nearest(problem) == problem; }

  // The nearest of each. A cube cannot be thin, so a few ever larger ones stand in for the long cases.
  std::vector<Problem> adapt(const std::vector<Problem>& checks) const;

  std::string limits() const;          // "C += A B on square, column-major matrices"
  std::string multiples_text() const;  // "m is a multiple of 8 and n of 4"
};

}  // namespace lab
