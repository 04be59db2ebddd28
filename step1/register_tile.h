// C += alpha A B, one small tile of C at a time, with the tile's sums held in registers.
#pragma once

#include <gemmlab/kernel.h>

// The tile's size is a template argument so that the compiler can unroll the inner loops and give each
// sum a register. Each step loads MR + NR numbers and does MR x NR multiply-adds with them.
template <int MR, int NR>
void add_tile(double alpha, Matrix<const double> A, Matrix<const double> B, Matrix<double> C) {
  // Exercise: sum over the columns of A into a local array, and only then add alpha times that to C.
  double sums[NR][MR] = {};
  for (Index p = 0; p < A.cols; ++p) {
    for (int j = 0; j < NR; ++j) {
      for (int i = 0; i < MR; ++i) sums[j][i] += A(i, p) * B(p, j);
    }
  }
  for (int j = 0; j < NR; ++j) {
    for (int i = 0; i < MR; ++i) C(i, j) += alpha * sums[j][i];
  }
}

// Covers C with tiles. What is left over, below and to the right, gets tiles one row high or one column wide.
// The strip on the right has C's full height, so its own last rows are the corner, with tiles of 1 x 1.
// block(i, j, rows, cols) stops where the matrix ends, so it may be asked for more than is left.
template <int MR = 4, int NR = 3>
void add_by_tiles(double alpha, Matrix<const double> A, Matrix<const double> B, Matrix<double> C) {
  // Exercise: cut the tiles out with block(). The edges can call this function again, with a thinner tile.
  const Index k = A.cols, m = C.rows / MR * MR, n = C.cols / NR * NR;
  for (Index j = 0; j < n; j += NR) {
    for (Index i = 0; i < m; i += MR) {
      add_tile<MR, NR>(alpha, A.block(i, 0, MR, k), B.block(0, j, k, NR), C.block(i, j, MR, NR));
    }
  }
  if constexpr (MR > 1)
    add_by_tiles<1, NR>(alpha, A.block(m, 0, MR, k), B.block(0, 0, k, n), C.block(m, 0, MR, n));
  if constexpr (NR > 1 && MR > 1)
    add_by_tiles<MR, 1>(alpha, A, B.block(0, n, k, NR), C.block(0, n, C.rows, NR));
}
