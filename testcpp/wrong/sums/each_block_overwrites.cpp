// Starts each block of 192 steps from the old C, and so keeps only the last.
// Cause: overwrites-c
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  const Index p = A.cols == 0 ? 0 : (A.cols - 1) / 192 * 192;
  plain_gemm(alpha, A.block(0, p, A.rows, 192), B.block(p, 0, 192, B.cols), beta, C);
}
