// New idea: the block copies a tile of A and one of B into shared memory, where each number is used 32 times.
// Lesson: docs/cuda.md. Run: make cuda && ./test_gemm cuda/coalesced cuda/shared_tiles
#include "tiles.cuh"

constexpr int kTile = 32;

__global__ void __launch_bounds__(kTile* kTile)
    kernel(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  __shared__ double a[kTile][kTile], b[kTile][kTile];  // column after column
  narrow_to_block<kTile, kTile>(A, B, C);
  const int i = threadIdx.x, j = threadIdx.y;

  // Exercise: for each kTile terms, every thread loads one entry of each tile. Mind the barriers.
  // A thread outside C cannot return early: the others need its loads.
  double sum = 0;
  for (Index first = 0; first < A.cols; first += kTile) {
    a[j][i] = entry_or_zero(A, i, first + j);
    b[j][i] = entry_or_zero(B, first + i, j);
    __syncthreads();  // nobody reads the tiles before they are whole
    for (int p = 0; p < kTile; ++p) sum += a[p][i] * b[j][p];
    __syncthreads();  // nobody overwrites them while they are being read
  }
  update(C, i, j, alpha * sum, beta);
}

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  kernel<<<blocks_for<kTile, kTile>(C), dim3(kTile, kTile)>>>(alpha, A, B, beta, C);
}
