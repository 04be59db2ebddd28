// Shared by the deliberately wrong kernels, which prove that ./test_gemm rejects them. Each names the
// cause that the tutor should find, in a comment that only the test reads.
#pragma once

#include <gemmlab/kernel.h>

#include "step1/scale.h"

using In = Matrix<const double>;
using Out = Matrix<double>;

// Right when Sum is double.
template <class Sum = double>
void plain_gemm(double alpha, In A, In B, double beta, Out C) {
  for (Index j = 0; j < C.cols; ++j) {
    for (Index i = 0; i < C.rows; ++i) {
      Sum sum = 0;
      for (Index p = 0; p < A.cols; ++p) sum += static_cast<Sum>(A(i, p) * B(p, j));
      C(i, j) = alpha * sum + (beta == 0 ? 0 : beta * C(i, j));
    }
  }
}

inline Index smaller(Index x, Index y) { return x < y ? x : y; }
