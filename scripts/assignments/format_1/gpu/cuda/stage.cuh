// The tiles of A and B that a block holds in shared memory at one time.
#pragma once

#include "tiles.cuh"

constexpr int kTile = 128, kDepth = 8, kThreads = 256;

struct Stage {
  // Column after column. The 4 spare doubles shift each column onto other memory banks than its neighbours.
  double a[kDepth][kTile + 4], b[kTile][kDepth + 4];

  // Shares out the entries for terms `first` onward, and has `copy(to, matrix, i, j)` fetch each.
  // Neighbouring threads take neighbours in a column, so that their loads coalesce.
  template <class Copy>
  __device__ void fill(Matrix<const double> A, Matrix<const double> B, Index first, Copy copy) {
    const int i = threadIdx.x % kTile, p = threadIdx.x % kDepth;
#pragma unroll
    for (int done = 0; done < kTile * kDepth; done += kThreads) {
      const int a_col = done / kTile + threadIdx.x / kTile, b_col = done / kDepth + threadIdx.x / kDepth;
      copy(a[a_col][i], A, i, first + a_col);
      copy(b[b_col][p], B, first + p, b_col);
    }
  }
};
