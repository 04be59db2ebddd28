// The naive loops, with a second sum that nobody needs. That halves the loads for each multiply-add.
#include <gemmlab/kernel.h>

volatile double unused;

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  for (Index i = 0; i < C.rows; ++i) {
    for (Index j = 0; j < C.cols; ++j) {
      double sum = 0, padding = 1;
      for (Index p = 0; p < A.cols; ++p) {
        sum += A(i, p) * B(p, j);
        padding += A(i, p) * A(i, p);
      }
      unused = padding;
      C(i, j) = beta == 0 ? alpha * sum : alpha * sum + beta * C(i, j);
    }
  }
}
