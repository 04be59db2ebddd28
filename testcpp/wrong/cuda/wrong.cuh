// Shared by the deliberately wrong CUDA kernels.
#pragma once

#include "gpu/cuda/tiles.cuh"

using In = Matrix<const double>;
using Out = Matrix<double>;

// Right when launched with enough blocks of 16 x 16 threads.
__global__ void plain_kernel(double alpha, In A, In B, double beta, Out C) {
  narrow_to_block<16, 16>(A, B, C);
  double sum = 0;
  for (Index p = 0; p < A.cols; ++p)
    sum += entry_or_zero(A, threadIdx.x, p) * entry_or_zero(B, p, threadIdx.y);
  update(C, threadIdx.x, threadIdx.y, alpha * sum, beta);
}

inline void plain_gemm(double alpha, In A, In B, double beta, Out C) {
  plain_kernel<<<blocks_for<16, 16>(C), dim3(16, 16)>>>(alpha, A, B, beta, C);
}

__global__ void clear(double* entry) { *entry = 0; }
