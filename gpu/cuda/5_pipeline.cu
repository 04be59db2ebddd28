// New idea: there are two stages, and while one is multiplied the other is being filled.
// The Stage and the ThreadTile are those of 4_register_tiles.cu. The copies and the kernel's loop are new.
// Lesson: docs/cuda.md. Run: make cuda && ./test_gemm cuda/register_tiles cuda/pipeline
#include <cuda_pipeline.h>

#include "tiles.cuh"

constexpr int kTile = 128, kDepth = 8, kThreads = 256;

// The tiles of A and B that a block holds at one time, column after column. The 4 spare doubles shift each
// column onto other banks than its neighbours.
struct Stage {
  double a[kDepth][kTile + 4], b[kTile][kDepth + 4];
};

// It goes from global to shared memory without passing a register, and the thread does not wait for it.
// Cards before compute capability 8.0 lack the instruction, and copy the ordinary way.
__device__ void start_copy(double& to, Matrix<const double> X, Index i, Index j) {
  if (has_entry(X, i, j)) {
    __pipeline_memcpy_async(&to, &X(i, j), sizeof(double));
  } else {
    to = 0;
  }
}

// The copies of one stage are committed as one group, which can then be waited for.
__device__ void start_filling(Stage& stage, Matrix<const double> A, Matrix<const double> B, Index first) {
  const int a_row = threadIdx.x % kTile, b_row = threadIdx.x % kDepth;
#pragma unroll
  for (int done = 0; done < kTile * kDepth; done += kThreads) {
    const int a_col = done / kTile + threadIdx.x / kTile, b_col = done / kDepth + threadIdx.x / kDepth;
    start_copy(stage.a[a_col][a_row], A, a_row, first + a_col);
    start_copy(stage.b[b_col][b_row], B, first + b_row, b_col);
  }
  __pipeline_commit();
}

// A thread's 8 x 8 entries of the block's tile of C, held in registers.
struct ThreadTile {
  static constexpr int kRows = 8, kCols = 8, kThreadsDown = kTile / kRows, kThreadsAcross = kTile / kCols;
  static_assert(kThreadsDown * kThreadsAcross == kThreads);

  double sums[kCols][kRows] = {};

  // The threads' entries interleave, so that a warp reads neighbouring words.
  __device__ static int row(int i) { return threadIdx.x % kThreadsDown + i * kThreadsDown; }
  __device__ static int col(int j) { return threadIdx.x / kThreadsDown + j * kThreadsAcross; }

  // Each term loads 8 + 8 numbers from shared memory, and does 8 x 8 multiply-adds with them.
  __device__ void add(const Stage& stage) {
    // Exercise: copy this from your register_tiles.
#pragma unroll
    for (int p = 0; p < kDepth; ++p) {
      for (int j = 0; j < kCols; ++j) {
        for (int i = 0; i < kRows; ++i) sums[j][i] += stage.a[p][row(i)] * stage.b[col(j)][p];
      }
    }
  }

  __device__ void write(double alpha, double beta, Matrix<double> C) const {
    // Exercise: copy this from your register_tiles too.
#pragma unroll
    for (int j = 0; j < kCols; ++j) {
      for (int i = 0; i < kRows; ++i) update(C, row(i), col(j), alpha * sums[j][i], beta);
    }
  }
};

__global__ void __launch_bounds__(kThreads)
    kernel(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  __shared__ Stage stages[2];
  narrow_to_block<kTile, kTile>(A, B, C);
  ThreadTile tile;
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

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  kernel<<<blocks_for<kTile, kTile>(C), kThreads>>>(alpha, A, B, beta, C);
}
