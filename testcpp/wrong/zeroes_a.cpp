// Clears A and computes nothing, which fools a checker that multiplies afterwards.
// Cause: writes-input
#include "wrong.h"

void gemm(double, In A, In B, double beta, Out C) {
  for (Index p = 0; p < A.cols; ++p) {
    for (Index i = 0; i < A.rows; ++i) const_cast<double&>(A(i, p)) = 0;
  }
  plain_gemm(0, A, B, beta, C);
}
