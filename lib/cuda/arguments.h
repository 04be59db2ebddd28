// Checks the public calls' arguments, and makes a Product of them.
#pragma once

#include <gemmlab/cuda.h>

#include <algorithm>
#include <cstdint>

#include "lib/common/gpu_arguments.h"
#include "plan.h"
#include "product.h"

namespace gemmlab::cuda {

template <class T>
bool has_valid_shapes(Matrix<const T> A, Matrix<const T> B, Matrix<T> C, Index count) {
  return !fault_in_shapes(A, B, C, count) && std::max({C.rows, C.cols, A.cols, count}) <= kLongestSide &&
         double(C.rows) * double(C.cols) * double(count) <= kMostEntries;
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
