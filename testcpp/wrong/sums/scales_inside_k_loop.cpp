// Scales a block of C whenever it returns to it, every 48 steps.
// Cause: beta-per-block
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  if (A.cols == 0) scale(beta, C);
  for (Index i = 0; i < C.rows; i += 20) {
    for (Index p = 0; p < A.cols; p += 48) {
      scale(beta, C.block(i, 0, 20, C.cols));
      plain_gemm(alpha, A.block(i, p, 20, 48), B.block(p, 0, 48, B.cols), 1, C.block(i, 0, 20, C.cols));
    }
  }
}
