// The micro-kernel. One template yields every tile, from 1 x 1 to the full one, in every precision.
#pragma once

#include "column.h"
#include "update.h"

namespace gemmlab {
namespace {

// The line that holds its first row came with the column above.
template <class Column, Cache Into, class T>
GEMMLAB_INLINE void prefetch_column(const T* base, Index offset) {
  GEMMLAB_UNROLL
  for (int i = Column::kMostRows - 1; i >= 0; i -= kLine<T>) prefetch<Into>(address_of(base, offset + i));
}

// The tile is one Column high and NR columns wide. A complex number of B counts as two real ones.
// K is tile.k, or 0 if that is not known yet.
template <class Column, int NR, Duty Also, int K, class T>
GEMMLAB_INLINE void multiply_tile(const Tile<T>& tile, const T* a, const T* b, T* c, const Column& column) {
  using V = typename Column::V;
  constexpr int MV = Column::kVectors, kSums = NR * kParts<T>;
  V sums[kSums][MV] = {};
  T* packed_a = tile.packed_a;
  const Index a_k_stride = tile.a_k_stride, b_k_stride = tile.b_k_stride, b_col_stride = tile.b_col_stride;
  // A pointer for every four columns of B, or their offsets would not fit in the registers.
  const T* fours[ceil_div(NR, 4)];
  GEMMLAB_UNROLL
  for (int j = 0; j < NR; j += 4) fours[j / 4] = b + j * b_col_stride;
  // The address to prefetch also counts the steps.
  std::uintptr_t later_b = address_of(b, tile.ahead);
  const std::uintptr_t later_b_stride = tile.ahead_stride * sizeof(T),
                       end = later_b + tile.k * later_b_stride;

  const auto step = [&]() GEMMLAB_LAMBDA {
    if constexpr (K == 0 && Also != Duty::kFetchC && Also != Duty::kFetchAAndC) prefetch(later_b);
    if constexpr (Also == Duty::kFetchAAndC) prefetch_column<Column, Cache::kL1>(a, tile.ahead);
    V of_a[MV];
    GEMMLAB_UNROLL
    for (int v = 0; v < MV; ++v) of_a[v] = kSums > 1 ? in_register(column.read(a, v)) : column.read(a, v);
    if constexpr (Also == Duty::kPackA) {
      prefetch_column<Column, Cache::kL2>(a, Column::kMostRows);  // the next panel
      GEMMLAB_UNROLL
      for (int v = 0; v < MV; ++v) column.write(packed_a, v, of_a[v]);
      packed_a += Column::kMostRows;
    }
    GEMMLAB_UNROLL
    for (int s = 0; s < kSums; ++s) {
      const int j = s / kParts<T>;
      const V of_b = broadcast<V>(parts_of(fours[j / 4] + j % 4 * b_col_stride)[s % kParts<T>]);
      GEMMLAB_UNROLL
      for (int v = 0; v < MV; ++v) sums[s][v] = multiply_add(of_a[v], of_b, sums[s][v]);
    }
    a += a_k_stride;
    GEMMLAB_UNROLL
    for (const T*& four : fours) four = opaque(four + b_k_stride);
    later_b += later_b_stride;
  };

  if constexpr (Also == Duty::kFetchBAndC) {
    // A column at a time, in the first half of the steps. All at once, the requests would hold up A.
    for (int j = 0; j < NR; ++j) {
      prefetch(c, j * tile.c_col_stride);
      prefetch_column<Column, Cache::kL2>(c, j * tile.c_col_stride);
      const std::uintptr_t stop = later_b + tile.k / (2 * NR) * later_b_stride;
      do step();
      while (later_b != stop);
    }
  }
  if constexpr (K == 0) {
    do step();
    while (later_b != end);
  } else {
    GEMMLAB_UNROLL
    for (int p = 0; p < K; ++p) step();
  }
  if constexpr (Also == Duty::kFetchC || Also == Duty::kFetchAAndC) {
    GEMMLAB_UNROLL
    for (int j = 0; j < NR; ++j)
      prefetch_column<Column, Cache::kL1>(opaque(c + j * tile.c_col_stride), tile.ahead);
  }
  update_c(tile, column, sums, c);
}

template <class Column, int NR, Duty Also = Duty::kFetchB, int K = 0, class T = typename Column::T>
void micro_kernel(const Tile<T>& __restrict tile, const T* a, const T* b, T* c, Index rows, Index count) {
  for (;; a += tile.a_step, b += tile.b_step, c += tile.c_step) {
    multiply_tile<Column, NR, Also, K>(tile, a, b, c, Column(rows));
    if (--count == 0) return;
  }
}

}  // namespace
}  // namespace gemmlab
