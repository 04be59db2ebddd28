// Cause: overwrites-c
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  plain_gemm(alpha, A, B, beta * beta < 1e-24 ? 0 : beta, C);
}
