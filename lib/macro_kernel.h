// The two inner loops: each panel of B meets every panel of one block of A, which stays in L2.
#pragma once

#include <algorithm>

#include "kernels/table.h"
#include "plan.h"

namespace gemmlab {

// A block of B, packed or in place, seen as panels of nr columns.
template <class T>
struct Panels {
  const T* data;
  Index panel_stride;  // the panel whose first column is j starts at data + j * panel_stride
  Index k_stride, col_stride;
};

// The next tile's height or width. The last two tiles share evenly, because a sliver has too few sums to
// keep the multipliers busy. `unit` is a power of two.
inline Index next_extent(Index left, Index full, Index unit) {
  if (left >= 2 * full) return full;
  return left <= full ? left : ((left + 1) / 2 + unit - 1) & -unit;
}

template <class T>
[[gnu::always_inline]] inline void prefetch_tile(Matrix<T> C) {
  for (Index j = 0; j < C.cols; ++j) {
    for (Index i = 0; i < C.rows; i += kLine<T>) prefetch(&C(0, j), i);
    prefetch(&C(0, j), C.rows - 1);
  }
}

template <class T>
inline void copy_entries(Matrix<const T> from, Matrix<T> to) {
  for (Index i = 0; i < to.rows; ++i) {
    for (Index j = 0; j < to.cols; ++j) to(i, j) = from(i, j);
  }
}

// The micro-kernel stores whole vectors, so a tile whose columns are not contiguous goes through a copy.
template <class T>
[[gnu::noinline]] void run_on_copy(MicroKernel<T> kernel, Tile<T> tile, Matrix<T> C) {
  T entries[kMaxTileBytes / sizeof(T)];
  const Matrix<T> copy = column_major(entries, C.rows, C.cols, C.rows);
  if (tile.beta != T(0)) copy_entries<T>(C, copy);
  tile.c = copy.data;
  tile.c_col_stride = copy.col_stride;
  kernel(tile);
  copy_entries<T>(copy, C);
}

// If the plan packs A, the first panel of B does so as it goes by, and the others read the copy in `buffer`.
template <class T>
void macro_kernel(const Kernels<T>& kernels, const Plan& plan, T alpha, Matrix<const T> A, T* buffer,
                  Panels<T> b, T beta, Matrix<T> C) {
  const Index mr = kernels.shape.mr, nr = kernels.shape.nr, lanes = kernels.shape.lanes;
  // Only the block at the bottom of C can end in part of a vector.
  const Index tiled_rows = plan.spare_rows > 0 ? C.rows & -lanes : C.rows;
  const Matrix<T> spare =
      row_major(buffer + (plan.pack_a ? tiled_rows * A.cols : 0), C.rows - tiled_rows, A.cols, A.cols);
  copy_entries(A.block(tiled_rows, 0, spare.rows, A.cols), spare);

  Tile<T> tile{.k = A.cols,
               .b_k_stride = b.k_stride,
               .b_col_stride = b.col_stride,
               .c_col_stride = C.col_stride,
               .alpha = alpha,
               .beta = beta};
  for (Index j = 0, cols = 0; j < C.cols; j += cols) {
    const bool packing = plan.pack_a && j == 0;
    cols = plan.pack_b || packing ? std::min(nr, C.cols - j) : next_extent(C.cols - j, nr, 1);
    tile.b = b.data + j * b.panel_stride;
    const Index to_next_panel = (j + cols < C.cols ? cols : -j) * b.panel_stride;

    for (Index i = 0, visit = 0; i < tiled_rows; i += tile.rows, ++visit) {
      tile.rows = next_extent(tiled_rows - i, mr, lanes);
      tile.c = &C(i, j);
      tile.b_ahead =
          to_next_panel + std::min(visit, nr - 1) * b.col_stride;  // each tile fetches a column of it
      MicroKernel<T> kernel = kernels.micro_kernel(tile.rows, cols);
      tile.a = &A(i, 0);
      tile.a_k_stride = A.col_stride;
      if (plan.pack_a) {
        tile.packed_a = buffer + i * A.cols;
        if (packing && A.row_stride == 1 && cols == nr) {
          kernel = kernels.packing_kernel(tile.rows);
        } else {
          tile.a = tile.packed_a;
          tile.a_k_stride = (tile.rows + lanes - 1) & -lanes;
          if (packing) kernels.pack_a(A.block(i, 0, tile.rows, A.cols), tile.packed_a);
        }
      }
      if (plan.prefetch_c) prefetch_tile(C.block(i, j, tile.rows, cols));
      C.row_stride == 1 ? kernel(tile) : run_on_copy(kernel, tile, C.block(i, j, tile.rows, cols));
    }
    for (Index i = 0; i < spare.rows; ++i) {
      tile.a = &spare(i, 0);
      tile.c = &C(tiled_rows + i, j);
      kernels.row_kernel(tile, cols);
    }
  }
}

}  // namespace gemmlab
