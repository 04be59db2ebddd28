// For a row or two left over below the last whole vector, which would leave most of a vector's lanes idle.
// Here the vectors run along k instead: each entry of C is a dot product.
#pragma once

#include "simd.h"
#include "table.h"

namespace gemmlab {
namespace {

// One row of C, up to NR entries. That row of A, and the columns of B, are contiguous.
template <class S, int NR, class T = typename S::T>
void row_kernel(const Tile<T>& tile, Index cols) {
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

  T totals[NR];
  GEMMLAB_UNROLL
  for (int j = 0; j < NR; ++j) totals[j] = sum_of_lanes(sums[j], typename S::Lanes());
  for (Index p = k_in_vectors; p < tile.k; ++p) {
    GEMMLAB_UNROLL
    for (int j = 0; j < NR; ++j) totals[j] += tile.a[p] * columns[j][p];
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
