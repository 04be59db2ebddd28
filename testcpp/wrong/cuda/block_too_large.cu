// Asks for more threads than a block can have.
#include "wrong.cuh"

void gemm(double alpha, In A, In B, double beta, Out C) {
  plain_kernel<<<blocks_for<16, 16>(C), dim3(64, 64)>>>(alpha, A, B, beta, C);
}
