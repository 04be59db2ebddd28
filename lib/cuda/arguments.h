// From the public calls' arguments to a Product.
#pragma once

#include <gemmlab/cuda.h>

#include <algorithm>
#include <cstdint>

#include "lib/common/batch_overlap.h"
#include "plan.h"
#include "product.h"

namespace gemmlab::cuda {

template <class T>
bool fit_together(Matrix<const T> A, Matrix<const T> B, Matrix<T> C, Index count) {
  return A.rows == C.rows && B.cols == C.cols && A.cols == B.rows &&
         std::min({C.rows, C.cols, A.cols, count}) >= 0 &&
         std::max({C.rows, C.cols, A.cols, count}) <= kLongestSide &&
         double(C.rows) * double(C.cols) * double(count) <= kMostEntries &&
         (C.rows == 0 || C.cols == 0 || count == 0 ||
          !overlaps_itself({C.rows, C.row_stride}, {C.cols, C.col_stride}));
}

template <class T>
bool is_usable(const T* data) {
  return data && reinterpret_cast<std::uintptr_t>(data) % sizeof(T) == 0;
}

template <class T>
struct Stored {
  using Type = Number<T, 1>;
};
template <class Real>
struct Stored<std::complex<Real>> {
  using Type = Number<Real, 2>;
};

template <class To, class From>
Matrix<To> view_as(Matrix<From> x) {
  return {reinterpret_cast<To*>(x.data), x.rows, x.cols, x.row_stride, x.col_stride};
}

template <class T, class N = typename Stored<T>::Type>
Product<N> make_product(std::complex<double> alpha, In<T> A, In<T> B, std::complex<double> beta, Matrix<T> C,
                        Index c_batch_stride, Index count) {
  return {{alpha.real(), alpha.imag()},
          {beta.real(), beta.imag()},
          {view_as<const N>(A.first), A.batch_stride, A.conjugate},
          {view_as<const N>(B.first.transposed()), B.batch_stride, B.conjugate},
          {view_as<N>(C), c_batch_stride},
          count};
}

}  // namespace gemmlab::cuda

#define GEMMLAB_FOR_EACH_PRECISION(DO) \
  DO(__half) DO(float) DO(double) DO(std::complex<float>) DO(std::complex<double>)
