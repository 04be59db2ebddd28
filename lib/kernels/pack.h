// Packing: a block becomes panels of Height rows, each stored column after column.
// The last panel's missing rows are left as they are, since edge tiles never read them.
#pragma once

#include "simd.h"

namespace gemmlab {
namespace {

// Any strides, one element at a time: rows [i, i_end) and columns from p onward.
template <int Height, class T>
void pack_elements(const Matrix<const T>& block, Index i, Index i_end, Index first_col, T* buffer) {
  for (; i < i_end; ++i) {
    T* row = buffer + i / Height * Height * block.cols + i % Height;
    for (Index p = first_col; p < block.cols; ++p) {
      row[p * Height] = block.data[i * block.row_stride + p * block.col_stride];
    }
  }
}

// Contiguous columns. A few are read side by side from top to bottom, which the processor's prefetcher
// follows, and each visit to a panel fills whole cache lines.
template <class S, int Height, class T>
void pack_columns(const Matrix<const T> block, T* buffer) {
  constexpr Index kGroup = 8;
  const Index whole = block.rows / Height * Height, rest = block.rows - whole;
  for (Index first = 0; first < block.cols; first += kGroup) {
    const Index end = first + kGroup < block.cols ? first + kGroup : block.cols;
    for (Index i = 0; i < whole; i += Height) {
      for (Index p = first; p < end; ++p) {
        const T* from = block.data + i + p * block.col_stride;
        T* to = buffer + i * block.cols + p * Height;
        GEMMLAB_UNROLL
        for (int line = 0; line < Height; line += 64 / sizeof(T)) {
          __builtin_prefetch(from + kGroup * block.col_stride + line, 0, 2);
        }
        GEMMLAB_UNROLL
        for (int r = 0; r + S::kLanes <= Height; r += S::kLanes) S::store(to + r, S::load(from + r));
        constexpr int kCopied = Height / S::kLanes * S::kLanes;
        __builtin_memcpy(to + kCopied, from + kCopied, (Height - kCopied) * sizeof(T));
      }
    }
    for (Index r = 0; r < rest; r += S::kLanes) {
      const auto lanes = S::first_lanes(rest - r < S::kLanes ? rest - r : S::kLanes);
      for (Index p = first; p < end; ++p) {
        S::store_part(buffer + whole * block.cols + p * Height + r,
                      S::load_part(block.data + whole + r + p * block.col_stride, lanes), lanes);
      }
    }
  }
}

// Contiguous rows. Squares of them are transposed in registers.
template <class S, int Height, class T>
void pack_rows(const Matrix<const T> block, T* buffer) {
  constexpr int kLanes = S::kLanes;
  const Index whole_cols = block.cols / kLanes * kLanes;
  for (Index i = 0; i < block.rows; i += kLanes) {
    const T* rows[kLanes];  // past the block's edge, its last row again
    GEMMLAB_UNROLL
    for (int r = 0; r < kLanes; ++r) {
      rows[r] = block.data + (i + r < block.rows ? i + r : block.rows - 1) * block.row_stride;
    }
    T* to = buffer + i / Height * Height * block.cols + i % Height;
    for (Index p = 0; p < whole_cols; p += kLanes) {
      typename S::Vector square[kLanes];
      GEMMLAB_UNROLL
      for (int r = 0; r < kLanes; ++r) {
        square[r] = S::load(rows[r] + p);
        __builtin_prefetch(rows[r] + p + kLanes * block.row_stride, 0, 2);
      }
      transpose(square, std::make_integer_sequence<int, kLanes>());
      GEMMLAB_UNROLL
      for (int r = 0; r < kLanes; ++r) S::store(to + (p + r) * Height, square[r]);
    }
  }
  pack_elements<Height>(block, 0, block.rows, whole_cols, buffer);
}

template <class S, int Height, class T = typename S::T>
void pack(const Matrix<const T>& block, T* buffer) {
  if (block.row_stride == 1) return pack_columns<S, Height>(block, buffer);
  if constexpr (Height % S::kLanes == 0) {
    if (block.col_stride == 1) return pack_rows<S, Height>(block, buffer);
  }
  pack_elements<Height>(block, 0, block.rows, 0, buffer);
}

}  // namespace
}  // namespace gemmlab
