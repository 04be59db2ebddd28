// A view of a matrix that lives elsewhere. Layouts, transposes and blocks are all just views.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#ifdef __CUDACC__
#define GEMMLAB_ANYWHERE __host__ __device__
#else
#define GEMMLAB_ANYWHERE
#endif

namespace gemmlab {

using Index = std::ptrdiff_t;  // printf's %td

template <class T>
struct Matrix {
  T* data;
  Index rows, cols;
  Index row_stride;  // elements from (i, j) to (i + 1, j): 1 in a column-major matrix
  Index col_stride;  // elements from (i, j) to (i, j + 1): 1 in a row-major matrix

  GEMMLAB_ANYWHERE T& operator()(Index i, Index j) const { return data[i * row_stride + j * col_stride]; }

  // The block whose first entry is (i, j). It is cut short where the matrix ends.
  GEMMLAB_ANYWHERE Matrix block(Index i, Index j, Index max_rows, Index max_cols) const {
    return {data + i * row_stride + j * col_stride, max_rows < rows - i ? max_rows : rows - i,
            max_cols < cols - j ? max_cols : cols - j, row_stride, col_stride};
  }

  GEMMLAB_ANYWHERE Matrix transposed() const { return {data, cols, rows, col_stride, row_stride}; }

  template <class U, std::enable_if_t<std::is_same_v<U, const T>, int> = 0>
  GEMMLAB_ANYWHERE operator Matrix<U>() const {
    return {data, rows, cols, row_stride, col_stride};
  }
};

template <class T>
GEMMLAB_ANYWHERE Matrix<T> column_major(T* data, Index rows, Index cols, Index leading_dimension) {
  return {data, rows, cols, 1, leading_dimension};
}

template <class T>
GEMMLAB_ANYWHERE Matrix<T> row_major(T* data, Index rows, Index cols, Index leading_dimension) {
  return {data, rows, cols, leading_dimension, 1};
}

// How many blocks of `size` it takes to cover `length`.
GEMMLAB_ANYWHERE constexpr Index ceil_div(Index length, Index size) { return (length + size - 1) / size; }

GEMMLAB_ANYWHERE constexpr Index round_up(Index length, Index size) { return ceil_div(length, size) * size; }

}  // namespace gemmlab
