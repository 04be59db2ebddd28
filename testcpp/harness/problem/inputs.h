// The entries of a problem's matrices, as pure functions. The checker needs no copy that a kernel could
// spoil.
#pragma once

#include <bit>
#include <cmath>

#include "problem.h"
#include "random.h"

namespace lab {

enum Which { kA, kB, kC };

// The longest k for which the integer inputs leave every sum exact.
constexpr Index longest_exact_sum(Precision precision) {
  const int digits = format_of(precision).digits;
  return Index{1} << (digits - digits / 2 - 3);
}

// Entries of op(A), op(B) or the first C. The problem's precision holds each of them exactly.
template <class Wide>
class Input {
 public:
  Input(const Problem& problem, Which which)
      : rows(which == kB ? problem.k : problem.m),
        cols(which == kA ? problem.k : problem.n),
        seed_(random_bits(problem.seed, which)),
        row_scales_(random_bits(problem.seed, 3)),
        col_scales_(random_bits(problem.seed, 4)) {
    const int digits = format_of(problem.precision).digits;
    bits_ = digits;
    unit_ = std::ldexp(1.0, -digits);
    if (problem.exact()) {
      // One bit to spare for adding C, and one for the two terms of a complex product.
      const int sum_bits = static_cast<int>(std::bit_width(std::uint64_t(std::max<Index>(problem.k, 1) - 1)));
      const bool wide = which == (problem.values == Values::kWideIntegersInA ? kA : kB);
      bits_ = wide ? digits / 2 : digits - digits / 2 - sum_bits - 2;
      unit_ = 1;
    } else if (problem.values == Values::kBadlyScaled) {
      row_spread_ = which == kB ? 0 : digits / 8 * (digits / 8);
      col_spread_ = which == kA ? 0 : digits / 8 * (digits / 8);
    }
    sparse_ = problem.values == Values::kSparse;
    const char trans = which == kA ? problem.transa : which == kB ? problem.transb : 'n';
    if (problem.steps[which] == 0) (problem.row_major != (trans != 'n') ? col_step_ : row_step_) = 0;
    if (problem.edit == (which == kA ? Edit::kInA : Edit::kInB) && which != kC)
      negated_ = rows * cols / 3 + random_bits(problem.seed, 6) % (rows * cols / 3 + 1);
  }

  Wide operator()(Index in_batch, Index i, Index j) const {
    i *= row_step_, j *= col_step_;
    const std::uint64_t position = (in_batch * cols + j) * rows + i;
    if (sparse_ && random_bits(~seed_, position) % 2 == 0) return 0;
    double unit = position == negated_ ? -unit_ : unit_;
    if (row_spread_ + col_spread_ > 0) {
      unit = std::ldexp(unit, exponent(row_scales_, i, row_spread_) + exponent(col_scales_, j, col_spread_));
    }
    if constexpr (std::is_same_v<Wide, double>) {
      return unit * odd_integer(position);
    } else {
      return {unit * odd_integer(2 * position), unit * odd_integer(2 * position + 1)};
    }
  }

  const Index rows, cols;

 private:
  // Below 2^bits in size.
  double odd_integer(std::uint64_t position) const {
    return static_cast<double>(static_cast<std::int64_t>(random_bits(seed_, position)) >> (63 - bits_) | 1);
  }

  static int exponent(std::uint64_t seed, Index index, int spread) {
    return static_cast<int>(random_bits(seed, index) % (2 * spread + 1)) - spread;
  }

  std::uint64_t seed_, row_scales_, col_scales_;
  int bits_, row_spread_ = 0, col_spread_ = 0;
  double unit_;
  bool sparse_;
  Index row_step_ = 1, col_step_ = 1;   // 0 where a stride of 0 makes all rows, or all columns, the same
  std::uint64_t negated_ = UINT64_MAX;  // the position of the edited entry
};

}  // namespace lab
