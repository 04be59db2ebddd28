// The fringe: the last few rows of C, below the last whole vector.
//
// With 8 lanes, the 25th row of C would cost a tile as much as rows 25 to 32 together. So the plan may give
// it to kernels whose vectors run along k or along the row instead (dot_kernel.h and row_kernel.h in
// kernels/).
#pragma once

#include "dot_products.h"
#include "panels.h"
#include "plan.h"
#include "scratch_matrix.h"

namespace gemmlab {

// Of a block's rows, those that are left to tiles. Only the block at the bottom of C can end within a vector.
inline Index rows_above_fringe(Index rows, const Plan& plan, const TileShape& tile) {
  if (plan.fringe_rows == 0) return rows;
  const bool all_is_fringe = plan.fringe_rows >= tile.lanes;
  return all_is_fringe ? 0 : rows & -tile.lanes;
}

// The fringe of A, with contiguous rows. A copy also starts each row on a cache line, which pays when many
// panels of B read it.
template <class T, class Sum>
Matrix<const Sum> with_contiguous_rows(Matrix<const T> fringe, Index cols_of_c, const InstructionSet& set,
                                       Sum* buffer) {
  if constexpr (!kConverted<T>) {
    const bool has_few_readers = cols_of_c <= fitted::kNarrowPanels * set.kernels<T>().shape.nr;
    if (fringe.rows == 0 || (fringe.col_stride == 1 && has_few_readers)) return fringe;
  }
  const Matrix<Sum> copy = row_major(buffer, fringe.rows, fringe.cols, padded_length<Sum>(fringe.cols));
  set.copy(fringe, copy);
  return copy;
}

// The fringe of A times one panel of B. It starts in row `top` of the panel's C.
template <class T>
void multiply_fringe(const Kernels<T>& kernels, Matrix<const T> A, const Panel<T>& panel, Index top,
                     KernelArguments<T>& arguments) {
  T* const c = panel.c + top;
  // If B's rows are contiguous, each row of C is one vector.
  if (arguments.b_k_stride != 1) {
    for (Index i = 0; i < A.rows; ++i) kernels.row_kernel(arguments, &A(i, 0), panel.b, c + i, panel.cols);
    return;
  }
  // If its columns are, each entry of C is a dot product. A kernel does a few rows and columns of them.
  arguments.a_row_stride = A.row_stride;
  arguments.c_row_stride = 1;
  multiply_dot_tiles(kernels, arguments, A.data, panel.b, c, A.rows, panel.cols);
}

}  // namespace gemmlab
