// The path for products that fit in L1: no plan, no blocks and no threads, only a kernel for each tile.
#pragma once

#include <array>

#include "lib/cpu/kernels/table.h"
#include "range.h"

namespace gemmlab {

// The next tile's height or width. The last two tiles share evenly, because a sliver has too few sums to
// keep the multipliers busy. `unit` is a power of two.
inline Index next_extent(Index left, Index full, Index unit) {
  if (left <= full) return left;
  return left >= 2 * full ? full : (((left + 1) >> 1) + unit - 1) & -unit;
}

constexpr Index kLongestSmallSide = 64;

template <class T>
Index padded_length(Index length) {
  return (length + kLine<T> - 1) & -kLine<T>;
}

// An uninitialised matrix on the stack, with contiguous columns.
template <class T, Index Size>
class OnStack {
 public:
  T* data() { return reinterpret_cast<T*>(parts_); }
  Matrix<T> view(Index rows, Index cols) { return column_major(data(), rows, cols, padded_length<T>(rows)); }

 private:
  alignas(64) Real<T> parts_[Size * kParts<T>];
};

template <class T>
[[gnu::always_inline]] inline bool suits_small_path(const Product<T>& product) {
  const Index m = product.C.rows, n = product.C.cols, k = product.A.cols;
  const auto within = [](Index side, Index least, Index most) { return side >= least && side <= most; };
  const auto is_short = [&](Index side) { return within(side, 1, kLongestSmallSide); };
  // A longer side is too little work to plan for, unless a few rows would leave the vectors idle.
  const bool is_small = is_short(k) && ((is_short(m) && is_short(n)) ||
                                        (within(m, 8, 1024) && within(n, 1, 1024) && m * n * k <= 1 << 17));
  return is_small && product.C.row_stride == 1 && (product.A.row_stride == 1 || product.A.col_stride == 1) &&
         is_usual_alpha(product.alpha);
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

// k is at most MostK. An A with contiguous rows is transposed on the stack, a panel at a time.
template <Index MostK, class T>
[[gnu::always_inline]] inline void run_rows_of_tiles(const Product<T>& product, const Kernels<T>& kernels,
                                                     Tile<T>& tile) {
  const Matrix<const T> A = product.A;
  OnStack<T, kMaxColumnBytes / sizeof(T) * MostK> panel;
  for (Index i = 0, rows = 0; i < A.rows; i += rows) {
    rows = next_extent(A.rows - i, kernels.shape.tallest, kernels.shape.lanes);
    const T* a = A.data + i;
    if (A.row_stride != 1) {
      const TileFamily<T>& family = *kernels.by_height[rows];
      family.transpose_a(&A(i, 0), A.row_stride, panel.data(), rows, tile.k);
      tile.a_k_stride = family.most_rows;
      a = panel.data();
    }
    run_row_of_tiles(kernels, tile, a, product.B.data, product.C.data + i, rows, product.C.cols);
  }
}

template <Index MostK = kLongestSmallSide, class T>
[[gnu::always_inline]] inline void multiply_small(const Product<T>& product, const Kernels<T>& kernels) {
  Tile<T> tile(product);
  run_rows_of_tiles<MostK>(product, kernels, tile);
}

}  // namespace gemmlab
