// The path for products that fit in L1: no plan, no blocks and no threads, only a kernel for each tile.
#pragma once

#include <array>

#include "kernels/table.h"

namespace gemmlab {

// The next tile's height or width. The last two tiles share evenly, because a sliver has too few sums to
// keep the multipliers busy. `unit` is a power of two.
inline Index next_extent(Index left, Index full, Index unit) {
  if (left <= full) return left;
  return left >= 2 * full ? full : (((left + 1) >> 1) + unit - 1) & -unit;
}

// An A with contiguous rows is first transposed into a buffer on the stack, of this many elements.
constexpr Index kLongestSmallSide = 64, kMostCopied = 1024;

template <class T>
Index padded_length(Index length) {
  return (length + kLine<T> - 1) & -kLine<T>;
}

// An uninitialised matrix on the stack, with contiguous columns.
template <class T, Index Size>
class OnStack {
 public:
  Matrix<T> view(Index rows, Index cols) {
    return column_major(reinterpret_cast<T*>(parts_), rows, cols, padded_length<T>(rows));
  }

 private:
  alignas(64) Real<T> parts_[Size * kParts<T>];
};

template <class T>
bool is_small(const Product<T>& product) {
  const Index m = product.C.rows, n = product.C.cols, k = product.A.cols;
  // One comparison, which also fails for a size of 0.
  return static_cast<std::uint64_t>((m - 1) | (n - 1) | (k - 1)) < kLongestSmallSide &&
         product.C.row_stride == 1 &&
         (product.A.row_stride == 1 || (product.A.col_stride == 1 && padded_length<T>(m) * k <= kMostCopied));
}

// How to cut n columns evenly into the fewest tiles: some `width` wide, and some one wider.
struct Cut {
  std::uint16_t width, narrow_tiles, wide_tiles;
};

constexpr Cut cut(Index n, Index widest) {
  const Index tiles = ceil_div(n, widest);
  return {std::uint16_t(n / tiles), std::uint16_t(tiles - n % tiles), std::uint16_t(n % tiles)};
}

// A table, because two divisions would take as long as a small product.
inline constexpr auto kCuts = [] {
  std::array<std::array<Cut, kLongestSmallSide + 1>, kMaxTileCols + 1> cuts{};
  for (int widest = 1; widest <= kMaxTileCols; ++widest) {
    for (int n = 1; n <= kLongestSmallSide; ++n) cuts[widest][n] = cut(n, widest);
  }
  return cuts;
}();

// The tiles side by side that share a panel of A.
template <class T>
[[gnu::always_inline]] inline void run_row_of_tiles(const Kernels<T>& kernels, Tile<T>& tile, const T* a,
                                                    const T* b, T* c, Index rows, Index cols) {
  const TileFamily<T>& family = *kernels.by_height[rows];
  if (cols <= family.widest) return family[cols](tile, a, b, c, rows, 1);
  const auto [width, narrow_tiles, wide_tiles] =
      cols <= kLongestSmallSide ? kCuts[family.widest][cols] : cut(cols, family.widest);
  tile.b_step = width * tile.b_col_stride;
  tile.c_step = width * tile.c_col_stride;
  family[width](tile, a, b, c, rows, narrow_tiles);
  if (wide_tiles == 0) return;
  b += narrow_tiles * tile.b_step;
  c += narrow_tiles * tile.c_step;
  tile.b_step += tile.b_col_stride;
  tile.c_step += tile.c_col_stride;
  family[width + 1](tile, a, b, c, rows, wide_tiles);
}

// A's columns must be contiguous. A B with contiguous rows is prefetched `columns_ahead`, unless that is 0.
template <class T>
void multiply_in_place(const Product<T>& product, const Kernels<T>& kernels, Index columns_ahead = 0) {
  Tile<T> tile(product);
  if (columns_ahead > 0 && tile.b_k_stride > 1)
    tile.ahead = columns_ahead, tile.ahead_stride = tile.b_k_stride;
  for (Index i = 0, rows = 0; i < product.C.rows; i += rows) {
    rows = next_extent(product.C.rows - i, kernels.shape.tallest, kernels.shape.lanes);
    run_row_of_tiles(kernels, tile, product.A.data + i, product.B.data, product.C.data + i, rows,
                     product.C.cols);
  }
}

template <class T>
void multiply_small(Product<T> product, const Kernels<T>& kernels, Index columns_ahead = 0) {
  OnStack<T, kMostCopied> stack;
  if (const Matrix<const T> A = product.A; A.row_stride != 1) {
    const Matrix<T> copy = stack.view(A.rows, A.cols);
    kernels.transpose(A.data, A.row_stride, copy.data, copy.col_stride, A.rows, A.cols);
    product.A = copy;
  }
  multiply_in_place(product, kernels, columns_ahead);
}

}  // namespace gemmlab
