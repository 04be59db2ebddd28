// Copying: the packing that the micro-kernel cannot do on its way, and C's way to and from a buffer.
//
// The hard case is a source with contiguous rows and a target with contiguous columns. Small squares are then
// loaded along the rows, transposed in the registers, and stored along the columns. As in column.h, a piece
// that would stick out moves back and overlaps its neighbour.
#pragma once

#include <algorithm>

#include "lib/cpu/base/fitted.h"
#include "simd.h"
#include "table.h"
#include "update.h"

namespace gemmlab {
namespace {

// A strip one vector high and Width columns wide is loaded as a stack of squares, and turned in the
// registers.
template <int Bytes, int Width, class T>
GEMMLAB_INLINE void transpose_piece(const T* from, Index row_stride, T* to, Index col_stride) {
  if constexpr (Bytes < 16) {  // less than any vector
    for (int i = 0; i < int{Bytes / sizeof(T)}; ++i) to[i] = from[i * row_stride];
  } else {
    Vector<T, Bytes> vectors[Width];
    GEMMLAB_UNROLL
    for (int i = 0; i < Width; ++i) {
      vectors[i] = in_register(gather<Vector<T, Bytes>, Width * sizeof(T)>(
          [&](int square) GEMMLAB_LAMBDA { return from + (square * Width + i) * row_stride; }));
    }
    transpose_squares<Width, kComponents<T>>(vectors);
    GEMMLAB_UNROLL
    for (int j = 0; j < Width; ++j) store(to + j * col_stride, vectors[j]);
  }
}

template <class T, int Bytes>
constexpr int kWidestPiece = Bytes >= 16 ? std::min<int>(Bytes / sizeof(T), 4) : 1;

// Count strips, one above another. The last strip, and the last piece in each, may overlap.
template <class T, int Bytes, int Count, int Width = kWidestPiece<T, Bytes>>
GEMMLAB_INLINE void transpose_strips(const T* from, Index row_stride, T* to, Index col_stride, Index rows,
                                     Index cols) {
  constexpr int kLanes = Bytes / sizeof(T);
  if constexpr (Width > 1) {
    if (cols < Width)
      return transpose_strips<T, Bytes, Count, Width / 2>(from, row_stride, to, col_stride, rows, cols);
  }
  for (Index j = 0, last = cols - Width;; j = j + Width < last ? j + Width : last) {
    GEMMLAB_UNROLL
    for (int strip = 0; strip < Count; ++strip) {
      const Index i = Count > 1 && strip == Count - 1 ? rows - kLanes : strip * kLanes;
      transpose_piece<Bytes, Width>(opaque(from + i * row_stride + j), row_stride, to + i + j * col_stride,
                                    col_stride);
    }
    if (j == last) return;
  }
}

// From the contiguous rows of one tile's A to a panel of Columns.
template <class Column, class T = typename Column::T>
void transpose_panel(const T* from, Index row_stride, T* panel, Index rows, Index cols) {
  constexpr int kPieces = Column::kMostRows * sizeof(T) / Column::kPieceBytes;
  transpose_strips<T, Column::kPieceBytes, kPieces>(from, row_stride, panel, Column::kMostRows, rows, cols);
}

// C = sums + beta C, for a C that is one Column high. The rows of the sums are contiguous.
template <class Column, class T = typename Column::T>
void add_transposed(const T* sums, Index row_stride, Update update, const T& beta, T* c, Index col_stride,
                    Index rows, Index cols) {
  using V = typename Column::V;
  constexpr Index kColumnsAtOnce = 2048 / (Column::kMostRows * sizeof(T));  // for a small stack
  alignas(kCacheLineBytes) Real<T> reals[kColumnsAtOnce * Column::kMostRows * kComponents<T>];
  T* const panel = reinterpret_cast<T*>(reals);
  const Column column(rows);
  const auto for_each_column = [&](const auto& plus_c) GEMMLAB_LAMBDA {
    for (Index first = 0; first < cols; first += kColumnsAtOnce) {
      const Index count = cols - first < kColumnsAtOnce ? cols - first : kColumnsAtOnce;
      transpose_panel<Column>(sums + first, row_stride, panel, rows, count);
      for (Index j = 0; j < count; ++j, c += col_stride) {
        V results[Column::kVectors];
        GEMMLAB_UNROLL
        for (int v = 0; v < Column::kVectors; ++v)
          results[v] = plus_c(column.read(panel + j * Column::kMostRows, v), v);
        // Store only after all of the column has been read, because its vectors may overlap.
        GEMMLAB_UNROLL
        for (int v = 0; v < Column::kVectors; ++v) column.write(c, v, results[v]);
      }
    }
  };
  if (update == Update::kStore) return for_each_column([](V sum, int) GEMMLAB_LAMBDA { return sum; });
  if (update == Update::kAdd)
    return for_each_column([&](V sum, int v) GEMMLAB_LAMBDA { return sum + column.read(c, v); });
  for_each_column([&, by = Factor<T, V>(beta)](V sum, int v)
                      GEMMLAB_LAMBDA { return by.times(column.read(c, v), sum); });
}

// From contiguous rows to contiguous columns. A matrix too low for a strip gets lower ones.
template <class T, int Bytes>
void transpose(const T* from, Index row_stride, T* to, Index col_stride, Index rows, Index cols) {
  constexpr int kLanes = Bytes / sizeof(T);
  if constexpr (kLanes > 1) {
    if (rows < kLanes) return transpose<T, Bytes / 2>(from, row_stride, to, col_stride, rows, cols);
  }
  if (rows == 0 || cols == 0) return;
  for (Index strip = 0; strip < rows; strip += kLanes) {
    const Index top = strip < rows - kLanes ? strip : rows - kLanes;
    transpose_strips<T, Bytes, 1>(from + top * row_stride, row_stride, to + top, col_stride, kLanes, cols);
  }
}

template <int Bytes, class From, class To>
void copy(const Matrix<const From>& source, const Matrix<To>& target) {
  // Both are seen transposed if that can make the target's columns contiguous.
  const bool turn = target.row_stride != 1;
  const Index rows = turn ? target.cols : target.rows, cols = turn ? target.rows : target.cols;
  const Index from_down = turn ? source.col_stride : source.row_stride,
              from_across = turn ? source.row_stride : source.col_stride;
  const Index to_down = turn ? target.col_stride : 1,
              to_across = turn ? target.row_stride : target.col_stride;
  const From* const from = source.data;
  To* const to = target.data;

  if constexpr (std::is_same_v<From, To>) {
    using V = Vector<To, Bytes>;
    constexpr int kLanes = Bytes / sizeof(To);
    if (to_down == 1 && from_down == 1 && rows >= kLanes) {
      for (Index j = 0; j < cols; ++j) {
        const auto copy_vector = [&](Index i) GEMMLAB_LAMBDA {
          store(to + j * to_across + i, load<V>(from + j * from_across + i));
        };
        for (Index i = 0; i < rows - kLanes; i += kLanes) copy_vector(i);
        copy_vector(rows - kLanes);
      }
      return;
    }
    if (to_down == 1 && from_across == 1)
      return transpose<To, Bytes>(from, from_down, to, to_across, rows, cols);
  }
  // One entry at a time. The inner loop runs down contiguous columns, unless they are only a fringe.
  const auto copy_one = [&](Index i, Index j) GEMMLAB_LAMBDA {
    to[i * to_down + j * to_across] = To(from[i * from_down + j * from_across]);
  };
  if (from_down == 1 && rows > fitted::kCheapFringeRows) {
    for (Index j = 0; j < cols; ++j) {
      for (Index i = 0; i < rows; ++i) copy_one(i, j);
    }
  } else {
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < cols; ++j) copy_one(i, j);
    }
  }
}

// A block of B, as panels of NR columns, each row after row. A few of B's rows are read side by side from
// end to end: the processor's prefetcher follows that, and each visit to a panel fills whole cache lines.
// What lies beyond the last panel's edge is left undefined, since its tiles never read it.
template <int NR, class T>
void pack_b(const Matrix<const T>& block, T* buffer) {
  constexpr Index kGroup = fitted::kPackedTogetherRows;
  const auto [data, rows, cols, row_stride, col_stride] = block;
  const Index cols_in_runs = col_stride == 1 ? cols / NR * NR : 0;
  for (Index first = 0; first < rows; first += kGroup) {
    const Index end = first + kGroup < rows ? first + kGroup : rows;
    for (Index j = 0; j < cols_in_runs; j += NR) {
      for (Index p = first; p < end; ++p) {
        prefetch(data + p * row_stride + j, kGroup * row_stride);
        __builtin_memcpy(static_cast<void*>(buffer + j * rows + p * NR), data + p * row_stride + j,
                         NR * sizeof(T));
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
