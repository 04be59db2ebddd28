// A product with few rows, as dot products. A's rows and B's columns are contiguous, and the numbers are
// real.
#pragma once

#include "tiling.h"

namespace gemmlab {

// rows x cols entries of C, in tiles of a few each.
template <class T>
[[gnu::always_inline]] inline void multiply_dot_tiles(const Kernels<T>& kernels,
                                                      const KernelArguments<T>& arguments, const T* a,
                                                      const T* b, T* c, Index rows, Index cols) {
  for (Index i = 0, height = 0; i < rows; i += height) {
    height = next_extent(rows - i, kMaxDotRows, 1);
    const auto multiply_tiles = [&](Index j, Index width, Index count) __attribute__((always_inline)) {
      kernels.dot_kernels[height - 1][width - 1](
          arguments, a + i * arguments.a_row_stride, b + j * arguments.b_col_stride,
          c + i * arguments.c_row_stride + j * arguments.c_col_stride, count);
    };
    const auto [width, narrow_tiles, wide_tiles] = even_split(cols, kernels.widest_dots[height - 1]);
    multiply_tiles(0, width, narrow_tiles);
    if (wide_tiles > 0) multiply_tiles(width * narrow_tiles, width + 1, wide_tiles);
  }
}

// C may have any strides. Only a C of one row may be `interleaved`.
template <class T>
[[gnu::always_inline]] inline void multiply_as_dot_products(const Product<T>& product,
                                                            const Kernels<T>& kernels, bool interleaved) {
  const Matrix<const T> A = product.A, B = product.B;
  const Matrix<T> C = product.C;
  KernelArguments<T> arguments(product);
  arguments.a_row_stride = A.row_stride;
  arguments.c_row_stride = C.row_stride;
  if (interleaved) return kernels.long_dot_kernel(arguments, A.data, B.data, C.data, C.cols);
  // If the rows of A take several passes, each few columns of B stay in L1 for all of them.
  const Index most_cols = C.rows <= kMaxDotRows ? C.cols : fitted::kSharedDotColumns;
  for (Index j = 0, cols = 0; j < C.cols; j += cols) {
    cols = next_extent(C.cols - j, most_cols, 1);
    multiply_dot_tiles(kernels, arguments, A.data, &B(0, j), &C(0, j), C.rows, cols);
  }
}

}  // namespace gemmlab
