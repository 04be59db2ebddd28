// A micro-kernel for tiles with very few sums.
//
// A multiply-add must wait about 4 cycles for the one before it on the same sum, and two can start in each
// cycle. So a tile with fewer than 8 sums leaves the units idle, as `naive` did. This kernel keeps several
// copies of each sum, gives them the steps of k in turn, and adds them up at the end.
//
// That changes the order of the sums. So it serves only products that are never shared among threads.
#pragma once

#include "update.h"

namespace gemmlab {
namespace {

constexpr int kMostInterleavedSums = 4;  // vectors. With more, a step's loads take as long as the wait

template <class Column, int NR, class T>
GEMMLAB_INLINE void multiply_interleaved_tile(const KernelArguments<T>& arguments, const T* a, const T* b,
                                              T* c, const Column& column) {
  using V = typename Column::V;
  constexpr int MV = Column::kVectors, kSumColumns = NR * kComponents<T>;
  constexpr int kCopies = MV * kSumColumns <= 2 ? 4 : 2;
  V sums[kCopies][kSumColumns][MV] = {};

  const auto step = [&](V(&copy)[kSumColumns][MV]) GEMMLAB_LAMBDA {
    GEMMLAB_UNROLL
    for (int v = 0; v < MV; ++v) {
      const V of_a = in_register(column.read(a, v));
      GEMMLAB_UNROLL
      for (int s = 0; s < kSumColumns; ++s) {
        const T* const entry_of_b = b + s / kComponents<T> * arguments.b_col_stride;
        copy[s][v] =
            multiply_add(of_a, broadcast<V>(components_of(entry_of_b)[s % kComponents<T>]), copy[s][v]);
      }
    }
    a = opaque(a + arguments.a_k_stride);
    b = opaque(b + arguments.b_k_stride);
  };
  Index steps_left = arguments.k;
  for (; steps_left >= kCopies; steps_left -= kCopies) {
    GEMMLAB_UNROLL
    for (auto& copy : sums) step(copy);
  }
  for (; steps_left > 0; --steps_left) step(sums[0]);

  GEMMLAB_UNROLL
  for (int copy = kCopies - 1; copy > 0; --copy) {
    GEMMLAB_UNROLL
    for (int s = 0; s < kSumColumns * MV; ++s) sums[copy - 1][s / MV][s % MV] += sums[copy][s / MV][s % MV];
  }
  update_c(arguments, column, sums[0], c);
}

template <class Column, int NR, class T = typename Column::T>
void interleaved_kernel(const KernelArguments<T>& __restrict arguments, const T* a, const T* b, T* c,
                        Index rows, Index count) {
  for (;; a += arguments.a_tile_stride, b += arguments.b_tile_stride, c += arguments.c_tile_stride) {
    multiply_interleaved_tile<Column, NR>(arguments, a, b, c, Column(rows));
    if (--count == 0) return;
  }
}

}  // namespace
}  // namespace gemmlab
