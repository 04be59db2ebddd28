// Applies alpha only to the first 384 steps.
// Cause: alpha
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  plain_gemm(alpha, A.block(0, 0, A.rows, 384), B, beta, C);
  if (A.cols > 384) plain_gemm(1, A.block(0, 384, A.rows, A.cols), B.block(384, 0, B.rows, B.cols), 1, C);
}
