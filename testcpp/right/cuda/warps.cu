// Each half of a warp has a column of its own, and keeps in step by shuffles and __syncwarp alone.
#include <cooperative_groups.h>

#include "gpu/cuda/tiles.cuh"

namespace cg = cooperative_groups;

constexpr int kHalf = 16, kColumns = 4;

__global__ void kernel(double alpha, Matrix<const double> A, Matrix<const double> B, double beta,
                       Matrix<double> C) {
  __shared__ double terms[kColumns][kHalf];
  narrow_to_block<kHalf, kColumns>(A, B, C);
  const auto half = cg::tiled_partition<kHalf>(cg::this_thread_block());
  const int i = half.thread_rank(), j = threadIdx.x / kHalf;
  if (j >= C.cols) return;
  const unsigned mask = 0xffffU << j % 2 * kHalf;
  double sum = 0;
  for (Index first = 0; first < A.cols; first += kHalf) {
    const double mine = entry_or_zero(B, first + i, j);
    terms[j][i] = mine;
    __syncwarp(mask);
    for (int p = 0; p < kHalf - 1; ++p) sum += entry_or_zero(A, i, first + p) * terms[j][p];
    half.sync();
    if (first + kHalf <= A.cols)
      sum += entry_or_zero(A, i, first + kHalf - 1) * __shfl_sync(mask, mine, kHalf - 1, kHalf);
  }
  update(C, i, j, alpha * sum, beta);
}

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  kernel<<<blocks_for<kHalf, kColumns>(C), kHalf * kColumns>>>(alpha, A, B, beta, C);
}
