// Keeps intermediate results from overflowing or underflowing when the result itself does not.
//
// The kernels form A B first and multiply by alpha last. With alpha = 1e-200 and a = b = 1e200, the result is
// 1e200, but a b is infinite. No other order is safe for all inputs either. So when alpha is unusual, the
// library looks at the sizes of the entries. Nearly always they are harmless, and the kernels run. If not,
// plain loops do the work in a type with a wider range, far more slowly.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "lib/cpu/base/product.h"

namespace gemmlab {

// A type whose range holds the product of any three Ts. (On Apple's Arm, long double is only a double.)
template <class T>
using ExtendedReal = std::conditional_t<std::is_same_v<Real<T>, float>, double, long double>;
template <class T>
using Extended = std::conditional_t<kIsComplex<T>, std::complex<ExtendedReal<T>>, ExtendedReal<T>>;

// The bits of |x|, which are ordered as the magnitudes are. Comparing them raises no floating-point flag.
template <class T>
[[gnu::always_inline]] inline auto magnitude_bits(T x) {
  if constexpr (kIsComplex<T>) {
    return std::max(magnitude_bits(x.real()), magnitude_bits(x.imag()));
  } else {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    return std::bit_cast<Bits>(x) & (~Bits{0} >> 1);
  }
}

// A complex number counts as the larger of its two components.
template <class T>
[[gnu::always_inline]] inline bool has_magnitude_within(T x, Real<T> least, Real<T> most) {
  return magnitude_bits(x) >= magnitude_bits(least) && magnitude_bits(x) <= magnitude_bits(most);
}

// Looking at the entries can take as long as a thin product, so GEMM trusts an alpha of this size. That is
// safe unless the terms of the result come within 2^24 of the ends of the range.
template <class T>
[[gnu::always_inline]] inline bool is_usual_alpha(T alpha) {
  return has_magnitude_within(alpha, 0x1p-24, 0x1p24);
}

// A quick test that most data passes: whether every number lies in the middle quarter of the exponents, which
// for doubles is 2^-255 to 2^257. A few such numbers can be multiplied in any order. Zeros fail it, and so do
// views with gaps both ways. That only means that the ExponentSurvey below must decide.
template <class T>
[[gnu::always_inline]] inline bool is_mid_range(Matrix<const T> X) {
  using Bits = decltype(magnitude_bits(T()));
  using Vector [[gnu::vector_size(16)]] = Bits;
  constexpr Index kLanes = sizeof(Vector) / sizeof(Bits);
  // The magnitudes' bits fill eight eighths, and we want the fourth and fifth. Subtracting three eighths must
  // therefore clear the two bits below the sign.
  constexpr Bits kEighth = Bits{1} << (8 * sizeof(Bits) - 4), kMustBeClear = 6 * kEighth;
  if (X.row_stride != 1) X = X.transposed();
  if (X.row_stride != 1) return false;
  const Index length = X.rows * kComponents<T>;
  Vector seen_in_vectors{};
  Bits seen = 0;
  for (Index j = 0; j < X.cols; ++j) {
    const auto* column = reinterpret_cast<const Real<T>*>(X.data + j * X.col_stride);
    Index i = 0;
#pragma GCC unroll 2
    for (Vector bits; i + kLanes <= length; i += kLanes) {
      std::memcpy(&bits, column + i, sizeof bits);
      seen_in_vectors |= bits - 3 * kEighth;
    }
    for (; i < length; ++i) seen |= std::bit_cast<Bits>(column[i]) - 3 * kEighth;
  }
  for (Index lane = 0; lane < kLanes; ++lane) seen |= seen_in_vectors[lane];
  return (seen & kMustBeClear) == 0;
}

// Bounds on some numbers, zeros aside: 2^lowest <= |x| < 2^highest.
struct Exponents {
  int lowest = 0, highest = 0;

  // Bounds on their products with other numbers, and on their reciprocals.
  Exponents operator*(Exponents other) const { return {lowest + other.lowest, highest + other.highest}; }
  Exponents inverted() const { return {-highest, 1 - lowest}; }

  // And on sums of `count` of them. Cancellation may give less, but loses nothing.
  Exponents summed(Index count) const {
    return {lowest, highest + int(std::bit_width(std::uint64_t(count)))};
  }
};

template <class T>
bool may_overflow(Exponents x) {
  return x.highest >= std::numeric_limits<Real<T>>::max_exponent;
}

template <class T>
bool may_underflow(Exponents x) {
  return x.lowest < std::numeric_limits<Real<T>>::min_exponent;
}

// Finds the Exponents of the numbers that it is shown. Infinities and NaNs spread alike in any order of
// operations, so it passes over them.
template <class T>
class ExponentSurvey {
 public:
  void include(T x) {
    include_real(std::real(x));
    if constexpr (kIsComplex<T>) include_real(x.imag());
  }

  void include(Matrix<const T> X) {
    if (X.row_stride != 1) X = X.transposed();
    for (Index j = 0; j < X.cols; ++j) {
      for (Index i = 0; i < X.rows; ++i) include(X(i, j));
    }
  }

  Exponents exponents() const {
    if (largest_ == 0) return {};
    return {std::ilogb(std::bit_cast<Real<T>>(smallest_)), std::ilogb(std::bit_cast<Real<T>>(largest_)) + 1};
  }

 private:
  using Bits = decltype(magnitude_bits(T()));

  void include_real(Real<T> x) {
    const Bits bits = magnitude_bits(x);
    if (bits == 0 || bits >= magnitude_bits(std::numeric_limits<Real<T>>::infinity())) return;
    smallest_ = std::min(smallest_, bits);
    largest_ = std::max(largest_, bits);
  }

  Bits smallest_ = ~Bits{0}, largest_ = 0;
};

// Of a scalar or a matrix.
template <class T, class Numbers>
Exponents exponents_of(const Numbers& numbers) {
  ExponentSurvey<T> survey;
  survey.include(numbers);
  return survey.exponents();
}

// Whether sums of k products a b may be formed first, and multiplied by alpha afterwards.
template <class T>
bool alpha_can_go_last(T alpha, Exponents a, Exponents b, Index k) {
  const Exponents sums = (a * b).summed(k * kComponents<T>);
  if (may_overflow<T>(sums)) return false;
  // A large alpha would also magnify what underflow has lost, and could overflow one block's share of a sum.
  const Exponents factor = exponents_of<T>(alpha);
  return factor.highest <= 0 || !(may_underflow<T>(sums) || may_overflow<T>(sums * factor));
}

// For a product whose alpha is not a usual one.
template <class T>
[[gnu::noinline]] bool needs_extended_range(const Product<T>& product) {
  const auto& [alpha, A, B, beta, C, conjugate_a, conjugate_b] = product;
  const bool is_small_alpha = has_magnitude_within(alpha, 0, 1);
  if (is_small_alpha && is_mid_range(A) && is_mid_range(B)) return false;
  return !alpha_can_go_last(alpha, exponents_of<T>(A), exponents_of<T>(B), A.cols);
}

template <class T>
[[gnu::cold, gnu::noinline]] void multiply_in_extended_range(const Product<T>& product) {
  const auto& [alpha, A, B, beta, C, conjugate_a, conjugate_b] = product;
  for (Index j = 0; j < C.cols; ++j) {
    for (Index i = 0; i < C.rows; ++i) {
      Extended<T> sum = 0;
      for (Index p = 0; p < A.cols; ++p)
        sum += Extended<T>(conjugated_if(A(i, p), conjugate_a)) *
               Extended<T>(conjugated_if(B(p, j), conjugate_b));
      sum *= Extended<T>(alpha);
      if (beta != T(0)) sum += beta == T(1) ? Extended<T>(C(i, j)) : Extended<T>(beta) * Extended<T>(C(i, j));
      C(i, j) = T(sum);
    }
  }
}

}  // namespace gemmlab
