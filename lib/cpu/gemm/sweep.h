// Two thin dimensions, one of them k. Nothing is used twice, so the product is one pass over memory.
#pragma once

#include "plan.h"
#include "small.h"

namespace gemmlab {

constexpr Index kLinesAhead = 128;  // rows or columns, whichever the sweep goes through

// Asks for the lines further on, if they are one run of memory. The processor's own prefetcher falls
// behind once the run comes from beyond the caches.
template <class T>
[[gnu::always_inline]] inline void prefetch_run(const T* first, Index lines, Index length, Index stride) {
  if (stride >= length + kLine<T>) return;
  for (Index i = 0; i < lines * stride; i += kLine<T>) prefetch<Cache::kL1>(first, i + kLinesAhead * stride);
}

// A row of small products. The tiles prefetch B.
template <class T>
[[gnu::noinline]] void sweep_across(const Product<T>& product, const Plan& plan, const Kernels<T>& kernels) {
  const Matrix<const T> B = product.B;
  Tile<T> tile(product);
  tile.ahead = kLinesAhead * B.col_stride;
  tile.ahead_stride = B.row_stride > 1 ? B.row_stride : kLine<T>;
  for (Index j = 0; j < B.cols; j += plan.nc) {
    const Product<T> block = product.block(0, j, product.C.rows, plan.nc);
    if (plan.far) prefetch_run<T>(block.C.data, block.C.cols, block.C.rows, block.C.col_stride);
    run_rows_of_tiles<kThinK>(block, kernels, tile);
  }
}

// A column of them, for an A with contiguous rows. Each block of A is transposed into `buffer`.
template <class T>
[[gnu::noinline]] void sweep_down(const Product<T>& product, const Plan& plan, const Kernels<T>& kernels,
                                  T* buffer) {
  const Matrix<const T> A = product.A;
  const Matrix<T> C = product.C;
  const Index mr = kernels.shape.mr, tiles = plan.mc / mr;
  Tile<T> tile(product);
  tile.a_k_stride = plan.mc;
  tile.a_step = tile.c_step = mr, tile.b_step = 0;
  tile.ahead = plan.rows_ahead;
  Index i = 0;
  for (; i + plan.mc <= C.rows; i += plan.mc) {
    if (plan.far) prefetch_run(&A(i, 0), plan.mc, A.cols, A.row_stride);
    kernels.transpose(&A(i, 0), A.row_stride, buffer, plan.mc, plan.mc, A.cols);
    for (Index j = 0, cols = 0; j < C.cols; j += cols) {
      cols = next_extent(C.cols - j, kernels.shape.nr, 1);
      kernels.full_height[int(Duty::kFetchC)][cols - 1](tile, buffer, &product.B(0, j), &C(i, j), mr, tiles);
    }
  }
  if (i < C.rows) multiply_small<kThinK>(product.block(i, 0, plan.mc, C.cols), kernels);
}

}  // namespace gemmlab
