// Is a result right? docs/checking.md derives the bounds.
#pragma once

#include <vector>

#include "testcpp/harness/problem/problem.h"

namespace lab {

// An entry of the product A B, and the same entry of |A| |B|, which bounds its rounding error.
template <class Wide>
struct Entry {
  Wide product;
  double absolute_product;
};

// What is known of A B: every entry, or else some entries and the product with a vector of random signs.
template <class Wide>
struct Expected {
  std::vector<Entry<Wide>> entries;  // matrix after matrix, each by columns

  struct Sample {
    Index in_batch, i, j;
    Entry<Wide> entry;
  };
  std::vector<Sample> samples;
  std::vector<double> signs;          // x
  std::vector<Entry<Wide>> row_sums;  // A (B x), and a bound on the 2-norm of that row of |A| |B|
};

// Needs no reference, and time in proportion to the matrices' sizes. `seed` picks the entries and the signs.
template <class Wide>
Expected<Wide> sample_product(const Problem& problem, std::uint64_t seed);

struct Error {
  double ratio = 0;  // the largest error over its bound: above 1 is wrong, and NaN counts as infinite
  Index wrong_entries = 0;

  // The first wrong entry. If j is -1, it is the sum of row i, with random signs, that is wrong.
  Index in_batch = 0, i = 0, j = 0;
  Complex expected, actual;

  bool passed() const { return ratio <= 1; }
};

// Judges C after the problem's update, C = alpha A B + beta C, has been applied `calls` times.
// More than one call needs beta to be 0 or 1.
template <class Wide>
Error computeError(const Problem& problem, const Expected<Wide>& expected, const Operand& c, Index calls);

// The same for one entry, after one call. `expected` and `actual` are set only if it is wrong.
template <class Wide>
Error entryError(const Problem& problem, const Expected<Wide>& expected, const Operand& c, Index i, Index j);

// The most calls after which the bound still means something.
Index most_checkable_calls(const Problem& problem);

}  // namespace lab
