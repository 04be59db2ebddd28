// For a row or two left over below the last whole vector, which would leave most of a vector's lanes idle.
// Here the vectors run whichever way B lies: along k, or along the row.
#pragma once

#include "simd.h"
#include "table.h"

namespace gemmlab {
namespace {

// B's columns are contiguous, so each entry of C is a dot product.
template <class S, int NR, class T>
GEMMLAB_INLINE void sum_along_k(const Tile<T>& tile, Index cols, T* totals) {
  const T* columns[NR];  // past the edge, the last column again
  GEMMLAB_UNROLL
  for (int j = 0; j < NR; ++j) columns[j] = tile.b + (j < cols ? j : cols - 1) * tile.b_col_stride;

  typename S::Vector sums[NR] = {};
  const Index k_in_vectors = tile.k & -S::kLanes;
  for (Index p = 0; p < k_in_vectors; p += S::kLanes) {
    const auto row = S::load(tile.a + p);
    GEMMLAB_UNROLL
    for (int j = 0; j < NR; ++j) sums[j] = S::multiply_add(row, S::load(columns[j] + p), sums[j]);
  }
  GEMMLAB_UNROLL
  for (int j = 0; j < NR; ++j) totals[j] = sum_of_lanes(sums[j], typename S::Lanes());
  for (Index p = k_in_vectors; p < tile.k; ++p) {
    GEMMLAB_UNROLL
    for (int j = 0; j < NR; ++j) totals[j] += tile.a[p] * columns[j][p];
  }
}

// B's rows are contiguous, and one vector wide. Several sums take turns, so that none waits for itself.
template <class S, class T>
GEMMLAB_INLINE void sum_along_row(const Tile<T>& tile, Index cols, T* totals) {
  constexpr int kTurns = 4;
  const auto lanes = S::first_lanes(cols);
  typename S::Vector sums[kTurns] = {};
  const auto add_term = [&](int turn, Index p) {
    const T* row = tile.b + p * tile.b_k_stride;
    sums[turn] = S::multiply_add(S::broadcast(tile.a[p]),
                                 cols == S::kLanes ? S::load(row) : S::load_part(row, lanes), sums[turn]);
  };
  Index p = 0;
  for (; p + kTurns <= tile.k; p += kTurns) {
    GEMMLAB_UNROLL
    for (int turn = 0; turn < kTurns; ++turn) add_term(turn, p + turn);
  }
  for (; p < tile.k; ++p) add_term(0, p);
  S::store(totals, (sums[0] + sums[1]) + (sums[2] + sums[3]));
}

// One row of C, up to NR entries. That row of A is contiguous.
template <class S, int NR, class T = typename S::T>
void row_kernel(const Tile<T>& tile, Index cols) {
  T totals[NR];
  if constexpr (NR == S::kLanes) {
    tile.b_k_stride == 1 ? sum_along_k<S, NR>(tile, cols, totals) : sum_along_row<S>(tile, cols, totals);
  } else {
    sum_along_k<S, NR>(tile, cols, totals);
  }
  const T alpha = tile.alpha, beta = tile.beta;
  GEMMLAB_UNROLL
  for (int j = 0; j < NR; ++j) {
    if (j == cols) break;
    T& entry = tile.c[j * tile.c_col_stride];
    entry = beta == T(0) ? alpha * totals[j] : alpha * totals[j] + beta * entry;
  }
}

}  // namespace
}  // namespace gemmlab
