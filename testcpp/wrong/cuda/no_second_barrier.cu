// Fills the tile again while others may still be reading it. A card nearly always lets that pass.
#include "wrong.cuh"

__global__ void racy_kernel(double alpha, In A, In B, double beta, Out C) {
  __shared__ double b[16][16];
  narrow_to_block<16, 16>(A, B, C);
  const int i = threadIdx.x, j = threadIdx.y;
  double sum = 0;
  for (Index first = 0; first < A.cols; first += 16) {
    b[j][i] = entry_or_zero(B, first + i, j);
    __syncthreads();
    for (int p = 0; p < 16; ++p) sum += entry_or_zero(A, i, first + p) * b[j][p];
  }
  update(C, i, j, alpha * sum, beta);
}

void gemm(double alpha, In A, In B, double beta, Out C) {
  racy_kernel<<<blocks_for<16, 16>(C), dim3(16, 16)>>>(alpha, A, B, beta, C);
}
