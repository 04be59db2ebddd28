// The small path, for products that fit in L1. There is no plan and no block, only a kernel for each tile.
//
// It is the idea of step3/3_small.cpp. But where that rung finds a tile's kernel by a chain of tests, this
// looks it up in a table. A product of 4 x 4 x 4 takes only nanoseconds, so every function here is inlined.
#pragma once

#include "range.h"
#include "scratch_matrix.h"
#include "tiling.h"

namespace gemmlab {

// This must decide in a few cycles. So it only sorts out the shapes on which ways.h may find a better way.
template <class T>
[[gnu::always_inline]] inline bool suits_small_path(const Product<T>& product, const TileShape& tile) {
  using namespace fitted;
  const Index m = product.C.rows, n = product.C.cols, k = product.A.cols;
  const auto within = [](Index side, Index most) { return side >= 1 && side <= most; };
  const bool is_short = within(m, kSmallSideEntries) && within(n, kSmallSideEntries);
  const auto is_little_work = [&] {
    return within(m, kLongSmallRows) && within(n, kLongSmallColumns) && m * n * k <= kLongSmallMadds;
  };
  if (!within(k, kSmallSideEntries) || !(is_short || is_little_work())) return false;
  if (product.C.row_stride != 1 || !is_usual_alpha(product.alpha)) return false;
  if (product.A.row_stride != 1 && (product.A.col_stride != 1 || k > kSmallTransposedSteps)) return false;
  const bool idles_lanes = 2 * m <= tile.lanes && n > 2 * m && k >= kStepsPerIdleRow * (m - 1) &&
                           n * k >= kLeastChosenBEntries * m * m * m;
  const bool transposes_much =
      product.A.row_stride != 1 && k > kStepsPerColumn * n && m * k >= kLeastChosenAEntries;
  return !idles_lanes && !transposes_much;
}

// The tiles side by side that share a panel of A, in at most two calls. It sets the arguments' tile strides.
template <class T>
[[gnu::always_inline]] inline void multiply_row_of_tiles(const Kernels<T>& kernels,
                                                         KernelArguments<T>& arguments, const T* a,
                                                         const T* b, T* c, Index rows, Index cols,
                                                         bool interleaved) {
  const TileFamily<T>& family = *kernels.by_height[rows];
  if (cols <= family.widest) return family.of_width(cols, interleaved)(arguments, a, b, c, rows, /*count=*/1);

  const auto [width, narrow_tiles, wide_tiles] = even_split(cols, family.widest);
  arguments.b_tile_stride = width * arguments.b_col_stride;
  arguments.c_tile_stride = width * arguments.c_col_stride;
  family.of_width(width)(arguments, a, b, c, rows, narrow_tiles);
  if (wide_tiles == 0) return;

  b += narrow_tiles * arguments.b_tile_stride;
  c += narrow_tiles * arguments.c_tile_stride;
  arguments.b_tile_stride += arguments.b_col_stride;
  arguments.c_tile_stride += arguments.c_col_stride;
  family.of_width(width + 1)(arguments, a, b, c, rows, wide_tiles);
}

// An A with contiguous rows is transposed on the stack, a panel at a time. Its k is at most MostK.
template <Index MostK, class T>
[[gnu::always_inline]] inline void multiply_rows_of_tiles(const Product<T>& product,
                                                          const Kernels<T>& kernels,
                                                          KernelArguments<T>& arguments,
                                                          bool interleaved = false) {
  const Matrix<const T> A = product.A;
  OnStack<T, kMaxColumnBytes / sizeof(T) * MostK> panel;
  for (Index i = 0, rows = 0; i < A.rows; i += rows) {
    rows = next_extent(A.rows - i, kernels.shape.tallest, kernels.shape.lanes);
    const T* a = A.data + i;
    if (A.row_stride != 1) {
      const TileFamily<T>& family = *kernels.by_height[rows];
      family.transpose_a(&A(i, 0), A.row_stride, panel.data(), rows, arguments.k);
      arguments.a_k_stride = family.most_rows;
      a = panel.data();
    }
    multiply_row_of_tiles(kernels, arguments, a, product.B.data, product.C.data + i, rows, product.C.cols,
                          interleaved);
  }
}

template <class T>
[[gnu::always_inline]] inline void multiply_small(const Product<T>& product, const Kernels<T>& kernels) {
  KernelArguments<T> arguments(product);
  multiply_rows_of_tiles<fitted::kSmallTransposedSteps>(product, kernels, arguments,
                                                        arguments.k >= fitted::kInterleavedSteps);
}

}  // namespace gemmlab
