// Which way the vectors run in a thin product, and what that costs.
//
//   down C's columns   the usual tiles. With 3 rows, a multiply-add serves 3 entries where it could serve 8
//   along C's rows     the same tiles, for C' = B' A'. X' is the transpose of X
//   along k            dot products, which must add up their lanes at the end
//
// Each way needs certain rows or columns to be contiguous, and pays for a transposed copy if they are not.
// The time of each possible way is estimated, with the numbers of base/fitted.h, and the least wins.
// Read it from cheapest_way(), at the bottom.
#pragma once

#include <algorithm>
#include <limits>

#include "lib/cpu/base/fitted.h"
#include "shape.h"
#include "tiling.h"

namespace gemmlab {

// "Transposing" here means a real copy, on the stack. Estimate::transposes is something else, and copies
// nothing: it changes the product to C' = B' A'. In that case A, B and C below stand for B', A' and C'.
enum class Way : char {
  kTiles,                    // the columns of A and of C are contiguous, so nothing is copied
  kTilesTransposingA,        // A's rows are contiguous, so the tiles read a copy of A
  kTilesTransposingC,        // C's rows are contiguous, so the tiles write to the stack, and that goes to C
  kDotProducts,              // A's rows and B's columns are contiguous, so nothing is copied
  kDotProductsTransposingA,  // the columns of A and of B are contiguous, so A is copied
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

// A single row counts as a contiguous column, whatever its stride.
inline bool has_contiguous_columns(Index rows, Strides strides) {
  return strides.row_stride == 1 || rows == 1;
}

inline float cycles_in_tiles(const Shape& shape, const TileShape& tile) {
  using namespace fitted;
  const float vectors = vectors_for(shape.m, tile), n = float(shape.n), k = float(shape.k);
  const float per_column =
      vectors * kMaddCycles + std::max(kBroadcastCycles, vectors * kBroadcastPerVectorCycles);
  const float per_step = (tile.is_real ? n : 2 * n) * per_column + vectors * kLoadOfACycles;
  float cycles = kTilesStartCycles + k * per_step + vectors * n * kUpdateCycles;
  if (!has_contiguous_columns(shape.m, shape.a)) cycles += kCopyStartCycles + vectors * k * kTransposeACycles;
  if (!has_contiguous_columns(shape.m, shape.c))
    cycles += kCopyStartCycles + vectors_for(shape.n, tile) * float(shape.m) * kTransposeCCycles;
  return cycles;
}

// The stack has room for a copy of A or of C, but not of both.
inline Estimate as_tiles(const Shape& shape, const TileShape& tile) {
  const bool a_is_ready = has_contiguous_columns(shape.m, shape.a),
             c_is_ready = has_contiguous_columns(shape.m, shape.c);
  const Way way = !a_is_ready ? Way::kTilesTransposingA : !c_is_ready ? Way::kTilesTransposingC : Way::kTiles;
  const bool is_possible =
      a_is_ready ? c_is_ready || shape.c.col_stride == 1 : c_is_ready && shape.a.col_stride == 1;
  return {way, is_possible ? cycles_in_tiles(shape, tile) : kImpossible};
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
