// Has code for the bottom edge and for the right one, but not for where they meet.
// Cause: dropped-tile
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  const Index m = C.rows / 8 * 8, n = C.cols / 5 * 5;
  plain_gemm(alpha, A, B, beta, C.block(0, 0, C.rows, n));
  plain_gemm(alpha, A, B.block(0, n, B.rows, 5), beta, C.block(0, n, m, 5));
}
