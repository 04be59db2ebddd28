// Only the columns past the last tile of 6 multiply the old C by a beta of 0.
// Cause: reads-c
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  const Index n = C.cols / 6 * 6;
  plain_gemm(alpha, A, B, beta, C.block(0, 0, C.rows, n));
  for (Index j = n; j < C.cols; ++j) {
    for (Index i = 0; i < C.rows; ++i) {
      double sum = 0;
      for (Index p = 0; p < A.cols; ++p) sum += A(i, p) * B(p, j);
      C(i, j) = alpha * sum + beta * C(i, j);
    }
  }
}
