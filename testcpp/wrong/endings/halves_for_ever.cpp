// Cause: stack-overflow
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  if (C.cols == 0) return plain_gemm(alpha, A, B, beta, C);
  const Index half = C.cols / 2;
  gemm(alpha, A, B.block(0, half, B.rows, C.cols), beta, C.block(0, half, C.rows, C.cols));
  gemm(alpha, A, B.block(0, 0, B.rows, half), beta, C.block(0, 0, C.rows, half));
}
