// Which way the vectors run in a thin product, and what that costs.
//
//   down C's columns   the usual tiles. With 3 rows, five of eight lanes are idle
//   along C's rows     the same tiles, for C' = B' A'
//   along k            dot products, which must add up their lanes at the end
//
// Each way needs certain lines to be contiguous, and pays for a transposed copy if they are not. There are no
// rules here. The time of each way is estimated, with the numbers of base/fitted.h, and the least wins.
#pragma once

#include <algorithm>
#include <limits>

#include "lib/cpu/base/fitted.h"
#include "shape.h"
#include "tiling.h"

namespace gemmlab {

enum class Way : char {
  kTiles,                    // the columns of A and of C are contiguous
  kTilesTransposingA,        // A's rows are
  kTilesTransposingC,        // C's rows are
  kDotProducts,              // A's rows and B's columns are contiguous
  kDotProductsTransposingA,  // the columns of both are
};

constexpr float kImpossible = std::numeric_limits<float>::max();

struct Estimate {
  Way way;
  float cycles;             // as estimated, or kImpossible
  bool transposes = false;  // whether the way is for C' = B' A'
};

// The vectors that so many elements take.
inline float vectors_for(Index length, const TileShape& tile) {
  return float(round_up_to_power_of_two(length, tile.lanes)) * (1 / float(tile.lanes));
}

inline Estimate as_tiles(const Shape& shape, const TileShape& tile) {
  using namespace fitted;
  // A single row counts as a contiguous column, whatever its stride.
  const bool has_columns_of_a = shape.a.row_stride == 1 || shape.m == 1;
  const bool has_columns_of_c = shape.c.row_stride == 1 || shape.m == 1;
  const bool is_possible = has_columns_of_a ? has_columns_of_c || shape.c.col_stride == 1
                                            : has_columns_of_c && shape.a.col_stride == 1;
  if (!is_possible) return {Way::kTiles, kImpossible};

  const float vectors = vectors_for(shape.m, tile), n = float(shape.n), k = float(shape.k);
  const float per_column =
      vectors * kMaddCycles + std::max(kBroadcastCycles, vectors * kBroadcastPerVectorCycles);
  const float per_step = (tile.is_real ? n : 2 * n) * per_column + vectors * kLoadOfACycles;
  const float cycles = kTilesStartCycles + k * per_step + vectors * n * kUpdateCycles;
  if (!has_columns_of_a)
    return {Way::kTilesTransposingA, cycles + kCopyStartCycles + vectors * k * kTransposeACycles};
  if (has_columns_of_c) return {Way::kTiles, cycles};
  const float vectors_of_c = vectors_for(shape.n, tile) * float(shape.m);
  return {Way::kTilesTransposingC, cycles + kCopyStartCycles + vectors_of_c * kTransposeCCycles};
}

inline Estimate as_dot_products(const Shape& shape, const TileShape& tile) {
  using namespace fitted;
  const bool has_lines_of_a = shape.a.col_stride == 1 || shape.a.row_stride == 1;
  if (!tile.is_real || shape.b.row_stride != 1 || !has_lines_of_a || shape.m > kMostDotRows)
    return {Way::kDotProducts, kImpossible};

  const float vectors = vectors_for(shape.k, tile), m = float(shape.m), n = float(shape.n);
  // Each tile loads its rows of A and its columns of B.
  const auto lines =
      float(shape.m * ceil_div(shape.n, kMaxDotCols) + shape.n * ceil_div(shape.m, kMaxDotRows));
  const float cycles = kDotsStartCycles + vectors * (m * n * kDotMaddCycles + lines * kDotLoadCycles) +
                       m * n * kAddUpLanesCycles;
  if (shape.a.col_stride == 1) return {Way::kDotProducts, cycles};
  return {Way::kDotProductsTransposingA, cycles + kCopyStartCycles + vectors * m * kDotTransposeACycles};
}

inline Estimate cheapest_way(const Shape& shape, const TileShape& tile) {
  Estimate best = as_tiles(shape, tile);
  if (best.cycles < fitted::kDotsStartCycles) return best;  // looking further would cost more than it saves
  const auto consider = [&](const Estimate& other, bool transposes) {
    if (other.cycles < best.cycles) best = {other.way, other.cycles, transposes};
  };
  consider(as_tiles(shape.transposed(), tile), true);
  consider(as_dot_products(shape, tile), false);
  consider(as_dot_products(shape.transposed(), tile), true);
  return best;
}

}  // namespace gemmlab
