// Launches no block for the last, partial tile.
#include "wrong.cuh"

void gemm(double alpha, In A, In B, double beta, Out C) {
  const Index blocks = C.rows / 16 * (C.cols / 16);
  plain_kernel < < <blocks> 0 ? blocks : 1, dim3(16, 16) >>> (alpha, A, B, beta, C);
}
