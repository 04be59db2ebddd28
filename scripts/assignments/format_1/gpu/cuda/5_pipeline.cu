// New idea: fetch the next tiles while multiplying these. The loop is in pipeline.cuh.
// Lesson: docs/cuda.md. Run: make cuda && ./test_gemm cuda/register_tiles cuda/pipeline
#include "pipeline.cuh"
#include "thread_tile.cuh"

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  pipelined_kernel<ThreadTile><<<blocks_for<kTile, kTile>(C), kThreads>>>(alpha, A, B, beta, C);
}
