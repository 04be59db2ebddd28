// Two stages: while one is multiplied, the other is being filled.
#pragma once

#include <cuda_pipeline.h>

#include "stage.cuh"

// Starts the copies and returns at once. They go from global to shared memory without passing a register.
// Cards before compute capability 8.0 lack the instruction, and copy the ordinary way.
__device__ inline void start_filling(Stage& stage, Matrix<const double> A, Matrix<const double> B,
                                     Index first) {
  stage.fill(A, B, first, [](double& to, Matrix<const double> X, Index i, Index j) {
    if (has_entry(X, i, j)) {
      __pipeline_memcpy_async(&to, &X(i, j), sizeof(double));
    } else {
      to = 0;
    }
  });
  __pipeline_commit();
}

template <class Tile>
__global__ void __launch_bounds__(kThreads)
    pipelined_kernel(double alpha, Matrix<const double> A, Matrix<const double> B, double beta,
                     Matrix<double> C) {
  __shared__ Stage stages[2];
  narrow_to_block<kTile, kTile>(A, B, C);
  Tile tile;
  // Exercise: start filling the next stage before tile.add() works on this one, and wait for its copies.
  start_filling(stages[0], A, B, 0);
  for (Index step = 0; step * kDepth < A.cols; ++step) {
    __pipeline_wait_prior(0);  // this thread's copies have landed
    __syncthreads();           // so have everyone's, and everyone is done with the other stage
    start_filling(stages[(step + 1) % 2], A, B, (step + 1) * kDepth);
    tile.add(stages[step % 2]);
  }
  tile.write(alpha, beta, C);
}
