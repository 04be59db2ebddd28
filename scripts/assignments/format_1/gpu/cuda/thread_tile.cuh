// A thread's 8 x 8 entries of the block's tile of C, held in registers.
#pragma once

#include "stage.cuh"

class ThreadTile {
 public:
  // Each term loads 8 + 8 numbers from shared memory, and does 8 x 8 multiply-adds with them.
  __device__ void add(const Stage& stage) {
    // Exercise: add the stage's kDepth terms to each sum. row() and col() say which entries are yours.
#pragma unroll
    for (int p = 0; p < kDepth; ++p) {
      for (int j = 0; j < kCols; ++j) {
        for (int i = 0; i < kRows; ++i) sums_[j][i] += stage.a[p][row(i)] * stage.b[col(j)][p];
      }
    }
  }

  __device__ void write(double alpha, double beta, Matrix<double> C) const {
    // Exercise: update() each of this thread's entries, in loops that unroll.
#pragma unroll
    for (int j = 0; j < kCols; ++j) {
      for (int i = 0; i < kRows; ++i) update(C, row(i), col(j), alpha * sums_[j][i], beta);
    }
  }

 private:
  static constexpr int kRows = 8, kCols = 8, kDown = kTile / kRows, kAcross = kTile / kCols;
  static_assert(kDown * kAcross == kThreads);

  // The threads' entries interleave, so that a warp reads neighbouring words.
  __device__ static int row(int i) { return threadIdx.x % kDown + i * kDown; }
  __device__ static int col(int j) { return threadIdx.x / kDown + j * kAcross; }

  double sums_[kCols][kRows] = {};
};
