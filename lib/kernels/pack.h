// Packing, for the cases that the micro-kernel cannot do on its way.
// What lies beyond a panel's edge is left undefined, since edge tiles never read it.
#pragma once

#include "simd.h"
#include "table.h"

namespace gemmlab {
namespace {

// One panel of A, column after column, each a whole number of vectors.
// Where A's rows are contiguous, squares of it are transposed in registers.
template <class S, class T = typename S::T>
void pack_a(const Matrix<const T>& panel, T* buffer) {
  constexpr int kLanes = S::kLanes;
  const auto [data, rows, cols, row_stride, col_stride] = panel;
  const Index height = (rows + kLanes - 1) & -kLanes;
  const Index cols_in_squares = col_stride == 1 ? cols & -kLanes : 0;
  for (Index top = 0; top < rows; top += kLanes) {
    const T* from[kLanes];  // past the panel's edge, its last row again
    GEMMLAB_UNROLL
    for (int r = 0; r < kLanes; ++r) from[r] = data + (top + r < rows ? top + r : rows - 1) * row_stride;

    for (Index p = 0; p < cols_in_squares; p += kLanes) {
      typename S::Vector square[kLanes];
      GEMMLAB_UNROLL
      for (int r = 0; r < kLanes; ++r) {
        square[r] = S::load(from[r] + p);
        prefetch(from[r], p + kLanes * row_stride);
      }
      transpose(square, typename S::Lanes());
      GEMMLAB_UNROLL
      for (int r = 0; r < kLanes; ++r) S::store(buffer + (p + r) * height + top, square[r]);
    }
    for (Index p = cols_in_squares; p < cols; ++p) {
      GEMMLAB_UNROLL
      for (int r = 0; r < kLanes; ++r) buffer[p * height + top + r] = from[r][p * col_stride];
    }
  }
}

// A block of B, as panels of NR columns, each row after row. A few of B's rows are read side by side from
// end to end: the processor's prefetcher follows that, and each visit to a panel fills whole cache lines.
template <int NR, class T>
void pack_b(const Matrix<const T>& block, T* buffer) {
  constexpr Index kGroup = 8;
  const auto [data, rows, cols, row_stride, col_stride] = block;
  const Index cols_in_runs = col_stride == 1 ? cols / NR * NR : 0;
  for (Index first = 0; first < rows; first += kGroup) {
    const Index end = first + kGroup < rows ? first + kGroup : rows;
    for (Index j = 0; j < cols_in_runs; j += NR) {
      for (Index p = first; p < end; ++p) {
        prefetch(data + p * row_stride + j, kGroup * row_stride);
        __builtin_memcpy(buffer + j * rows + p * NR, data + p * row_stride + j, NR * sizeof(T));
      }
    }
    for (Index j = cols_in_runs; j < cols; ++j) {
      T* column = buffer + j / NR * NR * rows + j % NR;
      for (Index p = first; p < end; ++p) column[p * NR] = data[p * row_stride + j * col_stride];
    }
  }
}

}  // namespace
}  // namespace gemmlab
