// Writes through a null pointer.
#include "wrong.cuh"

void gemm(double alpha, In A, In B, double beta, Out C) {
  plain_gemm(alpha, A, B, beta, C);
  clear<<<1, 1>>>(nullptr);
}
