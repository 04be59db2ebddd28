// New idea: put i innermost. The loop then walks down columns, in the order they lie in memory, and no
// addition has to wait for the one before it.
// Lesson: docs/step1.md. Run: make step1 && ./test_gemm naive loop_order
#include <gemmlab/kernel.h>

#include "scale.h"

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  // Exercise: scale C, then add multiples of the columns of A to each column of C.
  scale(beta, C);
  for (Index j = 0; j < C.cols; ++j) {
    for (Index p = 0; p < A.cols; ++p) {
      const double factor = alpha * B(p, j);
      for (Index i = 0; i < C.rows; ++i) C(i, j) += A(i, p) * factor;
    }
  }
}
