// The definition, typed in: each entry of C is a row of A times a column of B.
// Lesson: docs/step1.md. Run: make step1 && ./test_gemm naive
#include <gemmlab/kernel.h>

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  for (Index i = 0; i < C.rows; ++i) {
    for (Index j = 0; j < C.cols; ++j) {
      double sum = 0;
      for (Index p = 0; p < A.cols; ++p) sum += A(i, p) * B(p, j);
      // With beta = 0, C may hold NaN, and 0 * NaN is NaN.
      C(i, j) = beta == 0 ? alpha * sum : alpha * sum + beta * C(i, j);
    }
  }
}
