// The reference of last resort, for a machine with no BLAS. It also vets the BLAS that would replace it.
#pragma once

#include <gemmlab/matrix.h>

#include <complex>

#include "testcpp/plugin/call.h"

namespace lab {

template <class T>
void builtin_product(Matrix<const T> A, Matrix<const T> B, Matrix<T> C) {
  for (Index j = 0; j < C.cols; ++j) {
    for (Index i = 0; i < C.rows; ++i) C(i, j) = 0;
    for (Index p = 0; p < A.cols; ++p) {
      const T factor = B(p, j);
      for (Index i = 0; i < C.rows; ++i) C(i, j) += A(i, p) * factor;
    }
  }
}

// C = A B in double or double complex, which is all that a reference is asked for.
inline void builtin_product(const Call& call) {
  const auto run = [&]<class T>(T) {
    for (Index index = 0; index < call.batch; ++index) {
      builtin_product(call.a.matrix<const T>(index), call.b.matrix<const T>(index), call.c.matrix<T>(index));
    }
  };
  call.precision == Precision::kDouble ? run(0.0) : run(std::complex<double>());
}

}  // namespace lab
