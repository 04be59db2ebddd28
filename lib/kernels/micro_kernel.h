// The library's only arithmetic. One template yields the full tile and every edge tile.
#pragma once

#include "simd.h"
#include "table.h"

namespace gemmlab {
namespace {

// The tile is MV vectors high and NR columns wide. If it is Ragged, its last vector is partly filled.
template <class S, int MV, int NR, bool Ragged>
void micro_kernel(const Tile<typename S::T>& tile) {
  using T = typename S::T;
  using Vector = typename S::Vector;
  constexpr int kLanes = S::kLanes;
  const auto last_lanes = S::first_lanes(tile.rows - Index{MV - 1} * kLanes);
  const auto load = [&](const T* column, Index v) {
    return Ragged && v == MV - 1 ? S::load_part(column + v * kLanes, last_lanes) : S::load(column + v * kLanes);
  };

  T* const c = tile.c;
  const Index c_col_stride = tile.c_col_stride;
  GEMMLAB_UNROLL
  for (int j = 0; j < NR; ++j) {
    GEMMLAB_UNROLL
    for (int i = 0; i < MV * kLanes; i += 64 / sizeof(T)) __builtin_prefetch(c + j * c_col_stride + i);
    __builtin_prefetch(c + j * c_col_stride + MV * kLanes - 1);
  }

  Vector sums[NR][MV] = {};
  const T *a = tile.a, *b = tile.b;
  const Index a_k_stride = tile.a_k_stride, b_k_stride = tile.b_k_stride, b_col_stride = tile.b_col_stride;
  for (const T *upcoming = tile.upcoming, *end = upcoming + tile.k; upcoming != end; ++upcoming) {
    __builtin_prefetch(upcoming, 0, 2);
    Vector column[MV];
    GEMMLAB_UNROLL
    for (int v = 0; v < MV; ++v) column[v] = load(a, v);
    GEMMLAB_UNROLL
    for (int j = 0; j < NR; ++j) {
      const Vector factor = S::broadcast(b[j * b_col_stride]);
      GEMMLAB_UNROLL
      for (int v = 0; v < MV; ++v) sums[j][v] = S::multiply_add(column[v], factor, sums[j][v]);
    }
    a += a_k_stride;
    b += b_k_stride;
  }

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
    for_each_sum([&](Vector& sum, const T* column, Index v) { sum = S::multiply_add(sum, alpha, load(column, v)); });
  } else {
    for_each_sum(
        [&](Vector& sum, const T* column, Index v) { sum = S::multiply_add(sum, alpha, beta * load(column, v)); });
  }
  for_each_sum([&](Vector& sum, T* column, Index v) {
    Ragged && v == MV - 1 ? S::store_part(column + v * kLanes, sum, last_lanes) : S::store(column + v * kLanes, sum);
  });
}

}  // namespace
}  // namespace gemmlab
