// Random matrices for the library's tests.
#pragma once

#include <algorithm>
#include <vector>

#include "lib/cpu/base/product.h"
#include "rounds.h"
#include "testcpp/harness/problem/random.h"

namespace gemmlab::test {

using Wide = std::complex<double>;

template <class T>
T narrowed(Wide z) {
  if constexpr (kIsComplex<T>) {
    return T(z);
  } else {
    return T(Scalar<T>(z.real()));
  }
}

template <class T>
Wide widened(T x, bool conjugate = false) {
  const Wide z = static_cast<Scalar<T>>(x);
  return conjugate ? std::conj(z) : z;
}

enum class Storage { kColumns, kRows, kGaps, kBackwards };

// Owns exactly the memory that its view spans, so that the address sanitizer sees any access beyond.
template <class T>
class Owned {
 public:
  // Small integers, for which every order of summation gives the same result.
  Owned(Index rows, Index cols, lab::Random& random, Storage storage = Storage::kColumns, Index padding = 0)
      : shape_{nullptr, rows, cols, storage == Storage::kGaps ? 2 : 1, 0} {
    shape_.col_stride = rows * shape_.row_stride + padding;
    if (storage == Storage::kRows) shape_ = row_major<T>(nullptr, rows, cols, cols + padding);
    const Index last = (rows - 1) * shape_.row_stride + (cols - 1) * shape_.col_stride;
    values.resize(rows > 0 && cols > 0 ? last + 1 : 0);
    for (T& value : values) value = narrowed<T>(Wide(random.between(-9, 9), random.between(-9, 9)));
    if (storage == Storage::kBackwards && !values.empty()) {
      first_ = (cols - 1) * shape_.col_stride;
      shape_.col_stride = -shape_.col_stride;
    }
  }

  static Owned any_storage(Index rows, Index cols, lab::Random& random) {
    const Storage storage = random.one_of({Storage::kColumns, Storage::kColumns, Storage::kRows,
                                           Storage::kRows, Storage::kGaps, Storage::kBackwards});
    return {rows, cols, random, storage, random.one_of<Index>({0, 0, 1, 5})};
  }

  // Values whose sums round, so that their order shows.
  Owned& inexact() {
    for (T& value : values) value = narrowed<T>(widened(value) / 7.0);
    return *this;
  }

  Matrix<T> view() {
    return {values.data() + first_, shape_.rows, shape_.cols, shape_.row_stride, shape_.col_stride};
  }

  // All of its memory, gaps included.
  std::vector<Wide> contents() const {
    std::vector<Wide> all(values.size());
    std::transform(values.begin(), values.end(), all.begin(), [](T value) { return widened(value); });
    return all;
  }

  std::vector<T> values;

 private:
  Matrix<T> shape_;
  Index first_ = 0;
};

template <class T>
void multiply_by_definition(const Product<T>& x) {
  for (Index j = 0; j < x.C.cols; ++j) {
    for (Index i = 0; i < x.C.rows; ++i) {
      double re = 0, im = 0;
      for (Index p = 0; p < x.A.cols; ++p) {
        const Wide a = widened(x.A(i, p), x.conjugate_a), b = widened(x.B(p, j), x.conjugate_b);
        re += a.real() * b.real() - a.imag() * b.imag();
        im += a.real() * b.imag() + a.imag() * b.real();
      }
      const Wide old = x.beta == Scalar<T>(0) ? 0 : Wide(x.beta) * widened(x.C(i, j));
      x.C(i, j) = narrowed<T>(Wide(x.alpha) * Wide(re, im) + old);
    }
  }
}

// A random request. Where beta is 0, C holds NaN.
template <class T>
struct Case {
  Case(Index m, Index n, Index k, lab::Random& random)
      : A(Owned<T>::any_storage(m, k, random)),
        B(Owned<T>::any_storage(k, n, random)),
        C(Owned<T>::any_storage(m, n, random)),
        alpha(narrowed<Scalar<T>>(random.one_of<Wide>({1, {-2, 1}}))),
        beta(narrowed<Scalar<T>>(random.one_of<Wide>({0, 1, {3, -1}}))),
        conjugate_a(random.bits() % 2),
        conjugate_b(random.bits() % 2) {
    for (Index e = 0; e < m * n && beta == Scalar<T>(0); ++e) C.view()(e % m, e / m) = narrowed<T>(NAN);
  }

  // C's contents after `multiply` has worked on a copy of it.
  template <class Multiply>
  std::vector<Wide> result(const Multiply& multiply) {
    Owned<T> copy = C;
    multiply(Product<T>{alpha, A.view(), B.view(), beta, copy.view(), conjugate_a, conjugate_b});
    return copy.contents();
  }

  std::vector<Wide> expected() { return result(multiply_by_definition<T>); }

  Owned<T> A, B, C;
  Scalar<T> alpha, beta;
  bool conjugate_a, conjugate_b;
};

template <class T>
void call_gemm(const Product<T>& x, int threads) {
  gemm<T>(x.alpha, {x.A, 0, x.conjugate_a}, {x.B, 0, x.conjugate_b}, x.beta, x.C, threads);
}

}  // namespace gemmlab::test
