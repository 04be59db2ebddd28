// Reads the first block of 128 steps of B for every block of A.
// Cause: wrong-index
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  scale(beta, C);
  for (Index p = 0; p < A.cols; p += 128) plain_gemm(alpha, A.block(0, p, A.rows, 128), B, 1, C);
}
