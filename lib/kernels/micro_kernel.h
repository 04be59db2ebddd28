// The micro-kernel. One template yields the full tile and every edge tile.
#pragma once

#include "simd.h"
#include "table.h"

namespace gemmlab {
namespace {

// The tile is MV vectors high and NR columns wide. If it is Ragged, its last vector is partly filled.
// If it Packs, it also copies its panel of A on the way: the multiply-adds hide the copy.
template <class S, int MV, int NR, bool Ragged, bool Packs = false>
void micro_kernel(const Tile<typename S::T>& tile) {
  using T = typename S::T;
  using Vector = typename S::Vector;
  constexpr int kLanes = S::kLanes, kHeight = MV * kLanes;
  const auto last_lanes = S::first_lanes(tile.rows - Index{MV - 1} * kLanes);
  const auto load = [&](const T* column, Index v) {
    return Ragged && v == MV - 1 ? S::load_part(column + v * kLanes, last_lanes)
                                 : S::load(column + v * kLanes);
  };

  Vector sums[NR][MV] = {};
  const T *a = tile.a, *b = tile.b;
  T* packed_a = tile.packed_a;
  const Index a_k_stride = tile.a_k_stride, b_k_stride = tile.b_k_stride, b_col_stride = tile.b_col_stride;
  const Index b_ahead = tile.b_ahead;
  Index steps = tile.k;
  do {
    prefetch(b, b_ahead);
    Vector column[MV];
    GEMMLAB_UNROLL
    for (int v = 0; v < MV; ++v) column[v] = load(a, v);
    if constexpr (Packs) {
      GEMMLAB_UNROLL
      for (int v = 0; v < MV; ++v) S::store(packed_a + v * kLanes, column[v]);
      packed_a += kHeight;
      GEMMLAB_UNROLL
      for (int i = 0; i < kHeight; i += kLine<T>) prefetch(a, 2 * kHeight - 1 - i);  // the next panel
    }
    GEMMLAB_UNROLL
    for (int j = 0; j < NR; ++j) {
      const Vector factor = S::broadcast(b[j * b_col_stride]);
      GEMMLAB_UNROLL
      for (int v = 0; v < MV; ++v) sums[j][v] = S::multiply_add(column[v], factor, sums[j][v]);
    }
    a += a_k_stride;
    b += b_k_stride;
  } while (--steps > 0);

  T* const c = tile.c;
  const Index c_col_stride = tile.c_col_stride;
  const Vector alpha = S::broadcast(tile.alpha), beta = S::broadcast(tile.beta);
  const auto for_each_sum = [&](auto&& use) __attribute__((always_inline)) {
    GEMMLAB_UNROLL
    for (int j = 0; j < NR; ++j) {
      GEMMLAB_UNROLL
      for (int v = 0; v < MV; ++v) use(sums[j][v], c + j * c_col_stride, v);
    }
  };
  if (tile.beta == T(0)) {
    for_each_sum([&](Vector& sum, const T*, Index) { sum *= alpha; });
  } else if (tile.beta == T(1)) {
    for_each_sum(
        [&](Vector& sum, const T* column, Index v) { sum = S::multiply_add(sum, alpha, load(column, v)); });
  } else {
    for_each_sum([&](Vector& sum, const T* column, Index v) {
      sum = S::multiply_add(sum, alpha, beta * load(column, v));
    });
  }
  for_each_sum([&](Vector& sum, T* column, Index v) {
    Ragged&& v == MV - 1 ? S::store_part(column + v * kLanes, sum, last_lanes)
                         : S::store(column + v * kLanes, sum);
  });
}

}  // namespace
}  // namespace gemmlab
