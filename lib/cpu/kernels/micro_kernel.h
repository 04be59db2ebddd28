// The micro-kernel. One template yields every tile, from 1 x 1 to the full one, in every precision.
//
// It is the kernel of step3/simd_kernel.h. The sums of a tile stay in registers, and each step of k loads a
// column of A, broadcasts each number in a row of B, and multiplies and adds. Four things are new:
//
//   - A and B have strides, so they need not be packed.
//   - A Column (column.h) says how a tile's rows sit in vectors, so no edge is padded.
//   - A complex number of B counts as two real ones, each with its own column of sums. update.h joins them.
//   - The multiply-adds leave the load and store units partly idle. So the kernel prefetches on the side
//     (tile_prefetcher.h), and can pack the A that it reads.
//
// opaque(x) and in_register(x), from simd.h, both return x. They only steer the compiler's use of registers.
#pragma once

#include "column.h"
#include "tile_prefetcher.h"
#include "update.h"

namespace gemmlab {
namespace {

// The tile is one Column high and NR columns wide. K is k if that is known when compiling, and else 0.
template <class Column, int NR, Prefetch Prefetching, bool PacksA, int K, class T>
GEMMLAB_INLINE void multiply_tile(const KernelArguments<T>& arguments, const T* a, const T* b, T* c,
                                  const Column& column) {
  using V = typename Column::V;
  using Prefetcher = TilePrefetcher<Column, NR, Prefetching>;
  constexpr int MV = Column::kVectors, kSumColumns = NR * kComponents<T>;
  V sums[kSumColumns][MV] = {};
  T* packed_a = arguments.packed_a;
  const Index a_k_stride = arguments.a_k_stride, b_k_stride = arguments.b_k_stride,
              b_col_stride = arguments.b_col_stride;
  // B has a pointer for each group of columns. An offset for each column would not fit in the registers.
  constexpr int kColumnsPerGroup = 4;
  const T* b_groups[ceil_div(NR, kColumnsPerGroup)];
  GEMMLAB_UNROLL
  for (int j = 0; j < NR; j += kColumnsPerGroup) b_groups[j / kColumnsPerGroup] = b + j * b_col_stride;
  // The loop over k has no counter p. The address to prefetch grows by bytes_per_step in each step, so
  // `prefetch_address != end` means p < k. That saves one addition in each step.
  std::uintptr_t prefetch_address = address_of(b, arguments.prefetch.offset);
  const std::uintptr_t bytes_per_step = arguments.prefetch.stride * sizeof(T),
                       end = prefetch_address + arguments.k * bytes_per_step;

  // One step of k.
  const auto step = [&]() GEMMLAB_LAMBDA {
    Prefetcher::before_step(arguments, a, prefetch_address);
    // Load a column of A.
    V of_a[MV];
    GEMMLAB_UNROLL
    for (int v = 0; v < MV; ++v)
      of_a[v] = kSumColumns > 1 ? in_register(column.read(a, v)) : column.read(a, v);
    if constexpr (PacksA) {
      Prefetcher::next_panel_of_a(a);
      GEMMLAB_UNROLL
      for (int v = 0; v < MV; ++v) column.write(packed_a, v, of_a[v]);
      packed_a += Column::kMostRows;
    }
    // Multiply it by each number in a row of B.
    GEMMLAB_UNROLL
    for (int s = 0; s < kSumColumns; ++s) {
      const int j = s / kComponents<T>;
      const T* const entry_of_b = b_groups[j / kColumnsPerGroup] + j % kColumnsPerGroup * b_col_stride;
      const V of_b = broadcast<V>(components_of(entry_of_b)[s % kComponents<T>]);
      GEMMLAB_UNROLL
      for (int v = 0; v < MV; ++v) sums[s][v] = multiply_add(of_a[v], of_b, sums[s][v]);
    }
    // Move on to the next column of A and row of B.
    a += a_k_stride;
    GEMMLAB_UNROLL
    for (const T*& group : b_groups) group = opaque(group + b_k_stride);
    prefetch_address += bytes_per_step;
  };

  // NOLINTBEGIN(bugprone-infinite-loop): step() advances prefetch_address
  // Prefetch this tile of C one column at a time, with k / (2 NR) steps after each column. That takes the
  // first half of the steps. To prefetch all the columns at once would delay the loads of A.
  if constexpr (Prefetching == Prefetch::kNextBAndOwnC) {
    for (int j = 0; j < NR; ++j) {
      Prefetcher::own_column_of_c(arguments, c, j);
      const std::uintptr_t next_c_prefetch = prefetch_address + arguments.k / (2 * NR) * bytes_per_step;
      do step();
      while (prefetch_address != next_c_prefetch);
    }
  }
  // All other steps.
  if constexpr (K == 0) {
    do step();
    while (prefetch_address != end);
  } else {
    GEMMLAB_UNROLL
    for (int p = 0; p < K; ++p) step();
  }
  // NOLINTEND(bugprone-infinite-loop)
  Prefetcher::after_last_step(arguments, c);
  update_c(arguments, column, sums, c);
}

// Several tiles in one call, because with a short k a call costs as much as a tile.
template <class Column, int NR, Prefetch Prefetching = Prefetch::kNextB, bool PacksA = false, int K = 0,
          class T = typename Column::T>
void micro_kernel(const KernelArguments<T>& __restrict arguments, const T* a, const T* b, T* c, Index rows,
                  Index count) {
  for (;; a += arguments.a_tile_stride, b += arguments.b_tile_stride, c += arguments.c_tile_stride) {
    multiply_tile<Column, NR, Prefetching, PacksA, K>(arguments, a, b, c, Column(rows));
    if (--count == 0) return;
  }
}

}  // namespace
}  // namespace gemmlab
