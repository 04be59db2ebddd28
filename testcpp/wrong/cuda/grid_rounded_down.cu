// Launches no block for the last, partial tile.
#include "wrong.cuh"

void gemm(double alpha, In A, In B, double beta, Out C) {
  const unsigned whole_tiles = C.rows / 16 * (C.cols / 16);
  plain_kernel<<<max(whole_tiles, 1U), dim3(16, 16)>>>(alpha, A, B, beta, C);
}
