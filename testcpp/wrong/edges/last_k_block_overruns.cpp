// Once k passes one block of 256, takes the last block to be whole.
// Cause: read-past-edge
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  if (A.cols > 256) A.cols = B.rows = round_up(A.cols, 256);
  plain_gemm(alpha, A, B, beta, C);
}
