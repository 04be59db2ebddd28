// The loops for a thin product that fits in L2. It needs no cache blocks and no packing, so each loop follows
// one Way of ways.h straight through the caller's matrices. A transposed copy goes on the stack.
#pragma once

#include "dot_products.h"
#include "small.h"
#include "ways.h"

namespace gemmlab {

// All that sets the order of the sums. It is worked out for the whole product and holds for each thread's
// share, so the bits do not depend on the number of threads.
struct UnblockedPlan {
  Way way;
  bool interleaved;  // see kernels/interleaved_kernel.h
  Index kc;          // the terms of A that are transposed at a time
};

// With the small path's copy, which its caller holds, this keeps within the 32 KB of stack that GEMM
// promises.
template <class T>
constexpr Index kStackEntries = 12 * fitted::kKiB / sizeof(T);

// `is_alone` says that the product is so short that it always runs on one thread. Only then may tiles be
// interleaved. kc is all of k, unless the copy of A would not fit on the stack.
// `x & -kPerCacheLine<T>` rounds x down to whole cache lines.
template <class T>
UnblockedPlan plan_unblocked(Way way, Index m, Index k, bool is_alone, const TileShape& tile) {
  if (way == Way::kDotProducts || way == Way::kDotProductsTransposingA) {
    const bool all_fits = way == Way::kDotProducts || m * padded_length<T>(k) <= kStackEntries<T>;
    return {way, m == 1 && k >= fitted::kLongDotVectors * tile.lanes,
            all_fits ? k : kStackEntries<T> / m & -kPerCacheLine<T>};
  }
  const Index height = padded_length<T>(std::min(m, tile.tallest));
  const bool all_fits = way != Way::kTilesTransposingA || height * k <= kStackEntries<T>;
  return {way, is_alone && k >= fitted::kInterleavedSteps, all_fits ? k : kStackEntries<T> / height};
}

// The upper tiles of a tall C, in one call for each few columns. It returns the rows that it has done.
template <class T>
[[gnu::always_inline]] inline Index multiply_columns_of_tiles(const Product<T>& product,
                                                              const Kernels<T>& kernels, bool interleaved) {
  const Index height = kernels.shape.tallest;
  const Index tiles = (product.C.rows - kernels.shape.lanes) / height;  // this leaves no sliver
  const TileFamily<T>& family = *kernels.by_height[height];
  KernelArguments<T> arguments(product);
  arguments.a_tile_stride = arguments.c_tile_stride = height;
  arguments.b_tile_stride = 0;
  for (Index j = 0, cols = 0; j < product.C.cols; j += cols) {
    cols = next_extent(product.C.cols - j, family.widest, 1);
    family.of_width(cols, interleaved)(arguments, product.A.data, &product.B(0, j), &product.C(0, j), height,
                                       tiles);
  }
  return tiles * height;
}

template <class T>
[[gnu::always_inline]] inline void multiply_as_tiles(const Product<T>& product, const Kernels<T>& kernels,
                                                     bool interleaved) {
  const Index m = product.C.rows, n = product.C.cols, k = product.A.cols;
  const TileShape& tile = kernels.shape;
  // The tiles can be taken in two orders. Down each column of tiles, C is written in the order of memory.
  // Across each row of tiles, one panel of A stays in L1 for the whole row. That gains little if k is short
  // or C is narrow (is_one_pass). Such a C, if it is tall, goes down, and only its last rows go across.
  const bool is_one_pass = k <= fitted::kThinKSteps || 2 * n <= tile.nr;
  const bool goes_down = is_one_pass && m > fitted::kTallTiles * tile.mr &&
                         (n <= tile.nr || m > 2 * fitted::kTallTiles * tile.mr);
  const Index done = goes_down ? multiply_columns_of_tiles(product, kernels, interleaved) : 0;
  KernelArguments<T> arguments(product);
  for (Index i = done, rows = 0; i < m; i += rows) {
    rows = next_extent(m - i, tile.tallest, tile.lanes);
    multiply_row_of_tiles(kernels, arguments, product.A.data + i, product.B.data, product.C.data + i, rows, n,
                          interleaved);
  }
}

// The rows of a matrix with so many columns that fit on the stack, in whole cache lines.
template <class T>
Index rows_that_fit(Index rows, Index cols) {
  return padded_length<T>(rows) * cols <= kStackEntries<T> ? rows
                                                           : kStackEntries<T> / cols & -kPerCacheLine<T>;
}

template <class T>
[[gnu::noinline, gnu::flatten]] void multiply_tiles_transposing_a(const Product<T>& product,
                                                                  const UnblockedPlan& plan,
                                                                  const Kernels<T>& kernels) {
  OnStack<T, kStackEntries<T>> stack;
  const Index m = product.C.rows, k = product.A.cols, fitting = rows_that_fit<T>(m, plan.kc);
  const Index mc = fitting < m ? fitting - fitting % kernels.shape.tallest : m;
  for (Index i = 0, rows = 0; i < m; i += rows) {
    rows = next_extent(m - i, mc, kernels.shape.lanes);
    for (Index p = 0, terms = 0; p < k; p += terms) {
      terms = next_extent(k - p, plan.kc, 1);
      Product<T> block = product.block(i, 0, rows, product.C.cols).terms(p, terms);
      const Matrix<T> copy = stack.view(rows, terms);
      kernels.transpose(block.A.data, block.A.row_stride, copy.data, copy.col_stride, rows, terms);
      block.A = copy;
      multiply_as_tiles(block, kernels, plan.interleaved);
    }
  }
}

// A block of alpha A B is computed on the stack, and then added to C.
template <class T>
[[gnu::noinline, gnu::flatten]] void multiply_tiles_transposing_c(const Product<T>& product,
                                                                  const UnblockedPlan& plan,
                                                                  const Kernels<T>& kernels) {
  OnStack<T, kStackEntries<T>> stack;
  const Index m = product.C.rows, n = product.C.cols;
  const Update update = cheapest_update(T(1), product.beta, /*conjugate_sums=*/false);
  for (Index j = 0, cols = 0; j < n; j += cols) {
    cols = next_extent(n - j, kernels.shape.tallest, kernels.shape.lanes);
    const Index mc = rows_that_fit<T>(m, cols);
    for (Index i = 0, rows = 0; i < m; i += rows) {
      rows = next_extent(m - i, mc, kernels.shape.lanes);
      Product<T> block = product.block(i, j, rows, cols).into(stack.view(rows, cols));
      block.beta = 0;
      multiply_as_tiles(block, kernels, plan.interleaved);
      // Seen transposed, this block of C is `cols` high and has contiguous columns.
      // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): cols is at most `tallest`
      kernels.by_height[cols]->add_transposed(block.C.data, block.C.col_stride, update, product.beta,
                                              &product.C(i, j), product.C.row_stride, cols, rows);
    }
  }
}

template <class T>
[[gnu::noinline, gnu::flatten]] void multiply_dots_transposing_a(const Product<T>& product,
                                                                 const UnblockedPlan& plan,
                                                                 const Kernels<T>& kernels) {
  OnStack<T, kStackEntries<T>> stack;
  const Index m = product.C.rows, k = product.A.cols;
  for (Index p = 0, terms = 0; p < k; p += terms) {
    terms = next_extent(k - p, plan.kc, 1);
    Product<T> block = product.terms(p, terms);
    const Matrix<T> copy = stack.view(terms, m);
    kernels.transpose(block.A.data, block.A.col_stride, copy.data, copy.col_stride, terms, m);
    block.A = copy.transposed();
    multiply_as_dot_products(block, kernels, plan.interleaved);
  }
}

// `product` is the one that was planned, or a share of it. For into(), see multiply.h.
template <class T>
[[gnu::always_inline]] inline void run_unblocked(const Product<T>& product, const UnblockedPlan& plan,
                                                 const Kernels<T>& kernels) {
  if (plan.way == Way::kTiles) return multiply_as_tiles(product, kernels, plan.interleaved);
  if (plan.way == Way::kTilesTransposingA)
    return multiply_tiles_transposing_a(product.into(product.C), plan, kernels);
  if (plan.way == Way::kTilesTransposingC)
    return multiply_tiles_transposing_c(product.into(product.C), plan, kernels);
  if constexpr (!kIsComplex<T>) {
    if (plan.way == Way::kDotProducts) return multiply_as_dot_products(product, kernels, plan.interleaved);
    multiply_dots_transposing_a(product.into(product.C), plan, kernels);
  }
}

// Does the product and returns true, unless it needs a plan with cache blocks. It is in unblocked.cpp.
template <class T>
bool multiply_unblocked(const Product<T>& product, int max_threads);

}  // namespace gemmlab
