// Cause: loop-bounds
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  constexpr Index MC = 144, NC = 3072;
  Index i = 0;  // it is set back only to the last block, and not to the first
  for (Index j = 0; j < C.cols; j += NC, i = i < MC ? 0 : i - MC) {
    for (; i < C.rows; i += MC)
      plain_gemm(alpha, A.block(i, 0, MC, A.cols), B.block(0, j, B.rows, NC), beta, C.block(i, j, MC, NC));
  }
}
