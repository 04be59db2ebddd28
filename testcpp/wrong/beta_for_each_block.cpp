// Applies beta once for each block of k, which shows only past the first block.
// Cause: beta-per-block
#include "wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  for (Index p = 0; p == 0 || p < A.cols; p += 1024) {
    plain_gemm(alpha, A.block(0, p, A.rows, 1024), B.block(p, 0, 1024, B.cols), beta, C);
  }
}
