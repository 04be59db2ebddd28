// Multiplies C by beta even when beta is 0.
// Cause: reads-c
#include "wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  for (Index j = 0; j < C.cols; ++j) {
    for (Index i = 0; i < C.rows; ++i) C(i, j) *= beta;
  }
  plain_gemm(alpha, A, B, 1, C);
}
