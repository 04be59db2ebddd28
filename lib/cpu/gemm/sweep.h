// Sweeps, for products in which k and one other side are thin, such as 8 x 100,000 x 8.
//
// One operand is then tiny and stays in L1. No entry of the other two is used more than a few times, so there
// is nothing to gain by blocking for the caches. The product is one pass over memory, in small products.
#pragma once

#include "plan.h"
#include "small.h"

namespace gemmlab {

// Prefetches `count` columns (or rows) further on, if they are one run of memory with hardly a gap. The
// processor's own prefetcher falls behind once the run comes from beyond the caches.
template <class T>
[[gnu::always_inline]] inline void prefetch_run(const T* first, Index count, Index length, Index stride) {
  if (stride >= length + kPerCacheLine<T>) return;
  for (Index i = 0; i < count * stride; i += kPerCacheLine<T>)
    prefetch<Cache::kL1>(first, i + fitted::kSweepAheadRowsOrColumns * stride);
}

// From left to right. The tiles prefetch B.
template <class T>
[[gnu::noinline]] void sweep_across(const Product<T>& product, const Plan& plan, const Kernels<T>& kernels) {
  const Matrix<const T> B = product.B;
  KernelArguments<T> arguments(product);
  arguments.prefetch = {fitted::kSweepAheadRowsOrColumns * B.col_stride,
                        B.row_stride > 1 ? B.row_stride : kPerCacheLine<T>};
  for (Index j = 0; j < B.cols; j += plan.nc) {
    const Product<T> block = product.block(0, j, product.C.rows, plan.nc);
    if (plan.from_memory) prefetch_run<T>(block.C.data, block.C.cols, block.C.rows, block.C.col_stride);
    multiply_rows_of_tiles<fitted::kThinKSteps>(block, kernels, arguments);
  }
}

// From top to bottom, for an A with contiguous rows. The tiles prefetch C.
template <class T>
[[gnu::noinline]] void sweep_down(const Product<T>& product, const Plan& plan, const Kernels<T>& kernels,
                                  T* buffer) {
  const Matrix<const T> A = product.A;
  const Matrix<T> C = product.C;
  const Index mr = kernels.shape.mr, tiles = plan.mc / mr;
  KernelArguments<T> arguments(product);
  arguments.a_k_stride = plan.mc;
  arguments.a_tile_stride = mr;
  arguments.b_tile_stride = 0;
  arguments.c_tile_stride = mr;
  arguments.prefetch.offset = plan.prefetch_rows;

  // Each whole block of A is transposed into the buffer, and meets each panel of B in one kernel call.
  Index i = 0;
  for (; i + plan.mc <= C.rows; i += plan.mc) {
    if (plan.from_memory) prefetch_run(&A(i, 0), plan.mc, A.cols, A.row_stride);
    kernels.transpose(&A(i, 0), A.row_stride, buffer, plan.mc, plan.mc, A.cols);
    for (Index j = 0, cols = 0; j < C.cols; j += cols) {
      cols = next_extent(C.cols - j, kernels.shape.nr, 1);
      kernels.full_height(Prefetch::kCBelow, cols)(arguments, buffer, &product.B(0, j), &C(i, j), mr, tiles);
    }
  }
  // The rows that are left over.
  if (i == C.rows) return;
  KernelArguments<T> plain_arguments(product);
  multiply_rows_of_tiles<fitted::kThinKSteps>(product.block(i, 0, plan.mc, C.cols), kernels, plain_arguments);
}

}  // namespace gemmlab
