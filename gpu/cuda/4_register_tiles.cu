// New idea: each thread computes 64 entries, so a number read from shared memory is used 8 times.
// Lesson: docs/cuda.md. Run: make cuda && ./test_gemm cuda/shared_tiles cuda/register_tiles
#include "tiles.cuh"

constexpr int kTile = 128, kDepth = 8, kThreads = 256;

// The tiles of A and B that a block holds at one time, column after column. The 4 spare doubles shift each
// column onto other banks than its neighbours.
struct Stage {
  double a[kDepth][kTile + 4], b[kTile][kDepth + 4];
};

// With the terms from `first` on. Neighbouring threads take neighbours in a column, so their loads coalesce.
__device__ void fill(Stage& stage, Matrix<const double> A, Matrix<const double> B, Index first) {
  const int a_row = threadIdx.x % kTile, b_row = threadIdx.x % kDepth;
#pragma unroll
  for (int done = 0; done < kTile * kDepth; done += kThreads) {
    const int a_col = done / kTile + threadIdx.x / kTile, b_col = done / kDepth + threadIdx.x / kDepth;
    stage.a[a_col][a_row] = entry_or_zero(A, a_row, first + a_col);
    stage.b[b_col][b_row] = entry_or_zero(B, first + b_row, b_col);
  }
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
    // Exercise: add the stage's kDepth terms to each sum. row() and col() say which entries are yours.
#pragma unroll
    for (int p = 0; p < kDepth; ++p) {
      for (int j = 0; j < kCols; ++j) {
        for (int i = 0; i < kRows; ++i) sums[j][i] += stage.a[p][row(i)] * stage.b[col(j)][p];
      }
    }
  }

  __device__ void write(double alpha, double beta, Matrix<double> C) const {
    // Exercise: update() each of this thread's entries, in loops that unroll.
#pragma unroll
    for (int j = 0; j < kCols; ++j) {
      for (int i = 0; i < kRows; ++i) update(C, row(i), col(j), alpha * sums[j][i], beta);
    }
  }
};

__global__ void __launch_bounds__(kThreads)
    kernel(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  __shared__ Stage stage;
  narrow_to_block<kTile, kTile>(A, B, C);
  ThreadTile tile;
  for (Index first = 0; first < A.cols; first += kDepth) {
    fill(stage, A, B, first);
    __syncthreads();
    tile.add(stage);
    __syncthreads();
  }
  tile.write(alpha, beta, C);
}

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  kernel<<<blocks_for<kTile, kTile>(C), kThreads>>>(alpha, A, B, beta, C);
}
