// New idea: each thread computes 64 entries, so a number read from shared memory is used 8 times.
// The thread's part is in thread_tile.cuh, and the shared tiles in stage.cuh.
// Lesson: docs/cuda.md. Run: make cuda && ./test_gemm cuda/shared_tiles cuda/register_tiles
#include "thread_tile.cuh"

__global__ void __launch_bounds__(kThreads)
    kernel(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  __shared__ Stage stage;
  narrow_to_block<kTile, kTile>(A, B, C);
  ThreadTile tile;
  for (Index first = 0; first < A.cols; first += kDepth) {
    stage.fill(A, B, first,
               [](double& to, Matrix<const double> X, Index i, Index j) { to = entry_or_zero(X, i, j); });
    __syncthreads();
    tile.add(stage);
    __syncthreads();
  }
  tile.write(alpha, beta, C);
}

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  kernel<<<blocks_for<kTile, kTile>(C), kThreads>>>(alpha, A, B, beta, C);
}
