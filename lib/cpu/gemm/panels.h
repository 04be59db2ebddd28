// A block of B as the two inner loops see it, whether it was packed or lies in the caller's matrix.
#pragma once

#include "lib/cpu/kernels/table.h"

namespace gemmlab {

// Up to nr columns of B, and the columns of C that they yield.
template <class T>
struct Panel {
  const T* b;
  T* c;
  Index cols, c_col_stride;
  Index to_next_b;  // elements from `b` to the panel that will be used next
};

template <class T>
struct PanelsOfB {
  const T* data;
  Index panel_stride;          // the panel whose first column is j starts at data + j * panel_stride
  Index k_stride, col_stride;  // within a panel

  // After the last panel comes the first again, for the next block of A.
  Panel<T> panel(Index j, Index cols, Matrix<T> C) const {
    const Index next_j = j + cols < C.cols ? j + cols : 0;
    return {data + j * panel_stride, C.data + j * C.col_stride, cols, C.col_stride,
            (next_j - j) * panel_stride};
  }
};

template <class T>
PanelsOfB<T> panels_in_place(Matrix<const T> block) {
  return {block.data, block.col_stride, block.row_stride, block.col_stride};
}

// As in step 2, each panel lies row after row. T is how B is stored, and Sum is what the kernels work in.
template <class T, class Sum>
PanelsOfB<Sum> packed_panels(Matrix<const T> block, const InstructionSet& set, Sum* buffer) {
  const Kernels<Sum>& kernels = set.kernels<T>();
  const Index nr = kernels.shape.nr;
  if constexpr (kConverted<T>) {
    for (Index j = 0; j < block.cols; j += nr) {
      const Matrix<const T> panel = block.block(0, j, block.rows, nr);
      set.copy(panel, row_major(buffer + j * block.rows, panel.rows, panel.cols, nr));
    }
  } else {
    kernels.pack_b(block, buffer);
  }
  return {buffer, block.rows, nr, 1};
}

}  // namespace gemmlab
