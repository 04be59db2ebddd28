// New idea: fetch the next tiles while multiplying these. All that is new is in pipeline.cuh, where the next
// rung can use it too. Read it beside the kernel in 4_register_tiles.cu: the Stage and the ThreadTile are the
// same, and only the loop differs.
// Lesson: docs/cuda.md. Run: make cuda && ./test_gemm cuda/register_tiles cuda/pipeline
#include "pipeline.cuh"
#include "thread_tile.cuh"

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  pipelined_kernel<ThreadTile><<<blocks_for<kTile, kTile>(C), kThreads>>>(alpha, A, B, beta, C);
}
