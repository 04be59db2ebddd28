// Advances by 129 after a block of 128 steps.
// Cause: k-step
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  scale(beta, C);
  for (Index p = 0; p < A.cols; p += 129)
    plain_gemm(alpha, A.block(0, p, A.rows, 128), B.block(p, 0, 128, B.cols), 1, C);
}
