// New idea: a small matrix is in L1 already, so packing it is pure cost. Read A and B where they lie, and let
// a template make a kernel for every shape of tile, so that no edge is padded.
// Lesson: docs/step3.md. Run: make step3 && ./test_gemm simd small --suite small
#include "simd_kernel.h"
#include "step2/five_loops.h"

using In = Matrix<const double>;
constexpr Index kSmall = 48;

// One tile of C. This kernel is Width columns wide, and each column is Height vectors of Lanes numbers.
// A tile at an edge is smaller, so the first lines hand it on to a smaller kernel, until one fits.
template <int Lanes, int Height, int Width>
void tile(double alpha, const In& A, const In& B, double beta, const Matrix<double>& C) {
  // Try one column fewer.
  if constexpr (Width > 1) {
    if (C.cols < Width) return tile<Lanes, Height, Width - 1>(alpha, A, B, beta, C);
  }
  // Try one vector fewer. If even one vector is too long, try two of half its length.
  if constexpr (Height > 1) {
    if (C.rows <= (Height - 1) * Lanes) return tile<Lanes, Height - 1, Width>(alpha, A, B, beta, C);
  } else if constexpr (Lanes > 1) {
    if (C.rows < Lanes) return tile<Lanes / 2, 2, Width>(alpha, A, B, beta, C);
  }
  using Piece [[gnu::vector_size(Lanes * sizeof(double)), gnu::aligned(8), gnu::may_alias]] = double;
  // The first row of vector v. The last vector moves up to end where the tile does. The rows that it shares
  // are computed twice.
  const auto top = [&](int v) { return v < Height - 1 ? v * Lanes : C.rows - Lanes; };

  Piece sums[Width][Height] = {};
  for (Index p = 0; p < A.cols; ++p) {
    for (int j = 0; j < Width; ++j) {
      for (int v = 0; v < Height; ++v)
        sums[j][v] += *reinterpret_cast<const Piece*>(&A(0, p) + top(v)) * B(p, j);
    }
  }
  // Two vectors may overlap, so read all of a column of C before writing any of it.
  for (int j = 0; j < Width; ++j) {
    double* const column = &C(0, j);
    for (int v = 0; v < Height; ++v)
      sums[j][v] =
          alpha * sums[j][v] + (beta == 0 ? Piece{} : beta * *reinterpret_cast<Piece*>(column + top(v)));
    for (int v = 0; v < Height; ++v) *reinterpret_cast<Piece*>(column + top(v)) = sums[j][v];
  }
}

void gemm(double alpha, In A, In B, double beta, Matrix<double> C) {
  // The vectors run down the columns of C. So compute a row-major C as C' = B' A'.
  if (C.row_stride != 1 && C.col_stride == 1)
    return gemm(alpha, B.transposed(), A.transposed(), beta, C.transposed());
  if (C.row_stride != 1 || std::max({C.rows, C.cols, A.cols}) > kSmall)
    return five_loops<MR, NR, simd_micro_kernel>(alpha, A, B, beta, C);

  double copy[kSmall * kSmall];
  if (A.row_stride != 1) {  // the vectors run down A's columns, so those must be contiguous
    for (Index i = 0; i < A.rows; ++i) {
      for (Index p = 0; p < A.cols; ++p) copy[i + p * A.rows] = A(i, p);
    }
    A = gemmlab::column_major(copy, A.rows, A.cols, A.rows);
  }
  for (Index i = 0; i < C.rows; i += MR) {
    for (Index j = 0; j < C.cols; j += NR) {
      tile<kLanes, MV, NR>(alpha, A.block(i, 0, MR, A.cols), B.block(0, j, B.rows, NR), beta,
                           C.block(i, j, MR, NR));
    }
  }
}
