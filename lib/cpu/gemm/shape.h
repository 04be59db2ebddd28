// All that the planner knows about a product: its sizes and strides, but not its numbers or their addresses.
#pragma once

#include <cstdint>

#include "lib/cpu/kernels/table.h"

namespace gemmlab {

// As in a Matrix: row_stride is 1 if the columns are contiguous, and col_stride is 1 if the rows are.
struct Strides {
  Index row_stride, col_stride;

  Strides transposed() const { return {col_stride, row_stride}; }
};

struct Shape {
  Index m, n, k;  // all positive
  Strides a, b, c;
  bool a_aligned = true;   // whether every column of A starts on a vector's boundary
  bool converted = false;  // whether the entries must be converted before the kernels can read them

  // Of C' = B' A'.
  Shape transposed() const {
    return {n, m, k, b.transposed(), a.transposed(), c.transposed(), false, converted};
  }
};

template <class T>
Shape shape_of(const Product<T>& product, const TileShape& tile) {
  const auto strides = [](const auto& x) { return Strides{x.row_stride, x.col_stride}; };
  const std::uintptr_t within_vector = tile.lanes * sizeof(T) - 1;
  const std::uintptr_t first_column = address_of(product.A.data, 0), step = product.A.col_stride * sizeof(T);
  return {.m = product.C.rows,
          .n = product.C.cols,
          .k = product.A.cols,
          .a = strides(product.A),
          .b = strides(product.B),
          .c = strides(product.C),
          .a_aligned = ((first_column | step) & within_vector) == 0,
          .converted = kConverted<T>};
}

}  // namespace gemmlab
