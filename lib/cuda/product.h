// A request as the kernels see it.
#pragma once

#include <cuda_fp16.h>
#include <gemmlab/matrix.h>

namespace gemmlab::cuda {

// A real number, or with two parts a complex one.
template <class Real, int Parts>
struct alignas(sizeof(Real) * Parts) Number {
  using Part = Real;
  static constexpr int kParts = Parts;
  Real part[Parts];
};

using Half = Number<__half, 1>;

// The same number in memory, for the kernels that sum it in float on every card: see float_sums.cu.
template <class T>
struct SummedInFloat : T {};

template <class T>
constexpr bool kIsSummedInFloat = false;
template <class T>
constexpr bool kIsSummedInFloat<SummedInFloat<T>> = true;

template <class To, class From>
Matrix<To> view_as(Matrix<From> x) {
  return {reinterpret_cast<To*>(x.data), x.rows, x.cols, x.row_stride, x.col_stride};
}

template <class T>
struct Batch {
  Matrix<T> first;
  Index stride;
  bool conjugate = false;

  GEMMLAB_ANYWHERE Matrix<T> operator[](Index index) const {
    return {first.data + index * stride, first.rows, first.cols, first.row_stride, first.col_stride};
  }
  Batch from(Index index) const { return {(*this)[index], stride, conjugate}; }
  Batch transposed() const { return {first.transposed(), stride, conjugate}; }
};

// C = alpha A B + beta C. B is held transposed, so that one piece of code reads both operands.
template <class T>
struct Product {
  Number<double, 2> alpha, beta;
  Batch<const T> a, bt;
  Batch<T> c;
  Index count;

  GEMMLAB_ANYWHERE Index m() const { return c.first.rows; }
  GEMMLAB_ANYWHERE Index n() const { return c.first.cols; }
  GEMMLAB_ANYWHERE Index k() const { return a.first.cols; }
  GEMMLAB_ANYWHERE bool reads_c() const { return beta.part[0] != 0 || beta.part[1] != 0; }
  Product transposed() const { return {alpha, beta, bt, a, c.transposed(), count}; }
  Product members(Index first, Index how_many) const {
    return {alpha, beta, a.from(first), bt.from(first), c.from(first), how_many};
  }
};

}  // namespace gemmlab::cuda
