// What every CUDA rung needs: a block of threads for each tile of C, and care at the edges.
#pragma once

#include <gemmlab/kernel.h>

// A one-dimensional grid, because the other two dimensions stop at 65,535 blocks.
// It is never empty, which CUDA would refuse.
template <int TileRows, int TileCols>
unsigned blocks_for(Matrix<double> C) {
  const Index tiles = ceil_div(C.rows, TileRows) * ceil_div(C.cols, TileCols);
  return tiles > 0 ? tiles : 1;
}

// Narrows the three matrices to what this block works on.
template <int TileRows, int TileCols>
__device__ void narrow_to_block(Matrix<const double>& A, Matrix<const double>& B, Matrix<double>& C) {
  const unsigned tiles_down = C.rows > 0 ? ceil_div(C.rows, TileRows) : 1;
  const Index top = Index{blockIdx.x % tiles_down} * TileRows,
              left = Index{blockIdx.x / tiles_down} * TileCols;
  A = A.block(top, 0, TileRows, A.cols);
  B = B.block(0, left, B.rows, TileCols);
  C = C.block(top, left, TileRows, TileCols);
}

__device__ inline bool has_entry(Matrix<const double> X, Index i, Index j) {
  return i < X.rows && j < X.cols;
}

__device__ inline double entry_or_zero(Matrix<const double> X, Index i, Index j) {
  return has_entry(X, i, j) ? X(i, j) : 0;
}

// C(i, j) = value + beta C(i, j), if there is such an entry.
__device__ inline void update(Matrix<double> C, Index i, Index j, double value, double beta) {
  if (has_entry(C, i, j)) C(i, j) = beta == 0 ? value : value + beta * C(i, j);
}
