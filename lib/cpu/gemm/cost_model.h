// The cost model: every judgement of which way is faster. The planner asks, and this file answers.
//
// It has three sections: where an operand comes from, the break-even points of single techniques, and
// estimates of work that are compared, which build on ways.h. It holds no fitted number. Those are all in
// base/fitted.h. A wrong answer here costs time, but never gives a wrong result.
#pragma once

#include <gemmlab/caches.h>

#include <algorithm>
#include <cstdlib>

#include "lib/cpu/base/fitted.h"
#include "ways.h"

namespace gemmlab::cost_model {

using namespace fitted;

// ---- Where an operand comes from ----

// Whether rows x cols elements take more than `bytes`. In doubles, which cannot overflow.
inline bool exceeds(Index bytes, Index rows, Index cols, const TileShape& tile) {
  return double(rows) * double(cols) * double(tile.element_bytes) > double(bytes);
}

// More than this is taken to come from memory.
inline Index cached_bytes(const Caches& caches) {
  return std::min(kCachedPerL3.of(caches.l3), kMostCachedBytes);
}

// Whether A is large and meets only a few panels of B. It is then read once, from far away: it is streamed.
inline bool streams_a(const Shape& shape, const TileShape& tile, const Caches& caches) {
  return shape.m >= kTallTiles * tile.mr && shape.n <= kStreamedPanels * tile.nr && shape.a.row_stride == 1 &&
         !shape.converted && exceeds(kStreamedOperandsPerL2.of(caches.l2), shape.m, shape.k + shape.n, tile);
}

// Whether B is wide and meets only a few panels of A, so that it is B that is streamed.
inline bool streams_b(const Shape& shape, const TileShape& tile) {
  return shape.m <= kLowTiles * tile.mr && shape.n > kNarrowPanels * tile.nr && shape.b.row_stride == 1;
}

// ---- Break-even points ----

// Whether the estimated way can run straight through the matrices, with no plan.
inline bool needs_no_blocks(const Shape& shape, const Estimate& estimate, const TileShape& tile,
                            const Caches& caches) {
  if (estimate.cycles < kLeastThreadedCycles) return true;
  if (estimate.cycles == kImpossible || std::max(shape.m, shape.n) > kMostEvenlySplitColumns) return false;
  const auto fits = [&](Index bytes) {
    return !exceeds(bytes, shape.m, shape.n, tile) && !exceeds(bytes, shape.m + shape.n, shape.k, tile);
  };
  // Dot products with so few rows read their long operand only once, in order.
  const bool are_dot_products =
      estimate.way == Way::kDotProducts || estimate.way == Way::kDotProductsTransposingA;
  if (are_dot_products && (estimate.transposes ? shape.n : shape.m) <= kMaxDotRows &&
      shape.k <= kMostUnblockedSteps)
    return fits(cached_bytes(caches));
  return std::min({shape.m, shape.n, shape.k}) <= kUnblockedSideEntries && fits(caches.l2);
}

inline bool sweep_pays(const Shape& shape) {
  if (shape.k > kThinKSteps || shape.c.row_stride != 1 || shape.converted) return false;
  // A tall A with contiguous columns is left to the five loops, whose kernels prefetch it.
  if (shape.a.row_stride == 1) return shape.m <= kThinSideEntries;
  return shape.a.col_stride == 1 && std::min(shape.m, shape.n) <= kThinSideEntries;
}

inline Prefetch best_prefetch(const Shape& shape, const TileShape& tile, const Caches& caches) {
  if (streams_a(shape, tile, caches)) return Prefetch::kAAndCBelow;
  // With a short k the time goes into C. The processor's own prefetcher keeps up while C is in a cache.
  if (shape.m >= kTallTiles * tile.mr && shape.k <= kShortKSteps)
    return exceeds(kCachedPerL3.of(caches.l3), shape.m, shape.n, tile) ? Prefetch::kCBelow : Prefetch::kNextB;
  const bool c_leaves_l2 = exceeds(kUnprefetchedCPerL2.of(caches.l2), shape.m, shape.n, tile);
  return c_leaves_l2 ? Prefetch::kNextBAndOwnC : Prefetch::kNextB;
}

// Packing pays when a block is read often and is spread over much memory. Its cache lines then compete for a
// few sets of the cache, and its pages for the TLB. `cols` is the width of one thread's share of C.
inline bool packing_a_pays(const Shape& shape, const TileShape& tile, const Caches& caches, Index cols,
                           Index kc) {
  if (cols <= tile.nr) return false;  // it is read only once
  // Vectors that straddle two cache lines load more slowly, which shows when many panels of B read them.
  const bool misalignment_shows = !shape.a_aligned && cols > kMisalignmentPanels * tile.nr;
  const Index harmless_spread = misalignment_shows ? caches.l1 : kUnpackedAPerL2.of(caches.l2);
  return exceeds(harmless_spread, std::abs(shape.a.col_stride), kc, tile);
}

// `rows` is the height of one thread's share of C.
inline bool packing_b_pays(const Shape& shape, const TileShape& tile, const Caches& caches, Index rows,
                           Index kc) {
  if (shape.b.row_stride == 1)
    return false;  // a panel is nr contiguous columns, which are as good as one run
  if (rows <= kLowTiles * tile.mr) return false;
  Index harmless_spread = 0;
  if (rows > kManyReadersTiles * tile.mr) {
    // A panel's row that is shorter than a cache line wastes L1. Longer ones are limited by the TLB.
    const bool has_short_rows = tile.nr * tile.element_bytes < kCacheLineBytes;
    harmless_spread = has_short_rows ? caches.l1 : kTlbReachBytes;
  } else {
    const bool rows_conflict = shape.b.row_stride * tile.element_bytes % kConflictStrideBytes == 0;
    harmless_spread = rows_conflict ? kConflictingBPerL2.of(caches.l2) : kUnpackedBPerL2.of(caches.l2);
  }
  return exceeds(harmless_spread, std::abs(shape.b.row_stride), kc, tile);
}

// Whether all of C is best computed as dot products. It has few rows, and tiles would need a transposed copy
// of A, or would leave their vectors mostly idle.
inline bool dot_products_pay(const Shape& shape, const TileShape& tile) {
  if (shape.b.row_stride != 1 || shape.k < kDotStepsPerRow * shape.m) return false;
  // With no tiles, nothing would prefetch a wide B.
  if (shape.n > kNarrowPanels * tile.nr && exceeds(kMostCachedBytes, shape.k, shape.n, tile)) return false;
  if (shape.a.col_stride == 1) return shape.m <= (shape.n <= kDotThinColumns ? kThinDotRows : kDotRows);
  return shape.m < tile.lanes && shape.m <= std::max(kDotRowsPerLanes.of(tile.lanes), kCheapFringeRows);
}

// How many of C's last rows go to the fringe's kernels: all, those below the last whole vector, or none.
// Those kernels leave no lane idle, but k must be long enough to pay for finishing each row.
inline Index best_fringe_rows(const Shape& shape, const TileShape& tile) {
  if (!tile.is_real || shape.converted) return 0;
  if (dot_products_pay(shape, tile)) return shape.m;
  const Index rows = shape.m & (tile.lanes - 1);
  if (shape.k < kFringeStepsPerRow * rows) return 0;
  if (shape.b.row_stride != 1) {
    const bool has_row_kernel = shape.b.col_stride == 1 && tile.nr == tile.lanes;
    return has_row_kernel && rows <= kAlongNFringeRows ? rows : 0;
  }
  // Copying these rows of A pays sooner if they are contiguous already, or if many columns share the copy.
  const bool copy_is_cheap =
      (shape.a.col_stride == 1 || shape.n > kCheapFringeColumns) && shape.k >= kCheapFringeStepsPerRow * rows;
  const Index most_rows =
      std::max<Index>(copy_is_cheap ? kCheapFringeRows : 0, kFringeRowsPerLanes.of(tile.lanes));
  return rows < shape.m && rows <= most_rows ? rows : 0;
}

// ---- Estimates of work ----

// A complex vector takes twice as many as a real one.
inline double vector_madds(Index m, Index n, Index k, const TileShape& tile) {
  return double(ceil_div(m, tile.lanes) * (tile.is_real ? 1 : 2)) * double(n) * double(k);
}

// The time of a thin product in the five loops.
inline float planned_cycles(const Shape& shape, const TileShape& tile) {
  if (shape.b.row_stride == 1 && best_fringe_rows(shape, tile) == shape.m)
    return as_dot_products(shape, tile).cycles;
  const bool b_misses_tlb = shape.b.row_stride != 1 && shape.n > kThinSideEntries && shape.k > kShortKSteps &&
                            exceeds(kTlbReachBytes, shape.k, shape.n, tile);
  const bool a_misses_tlb = shape.a.row_stride != 1 && exceeds(kTlbReachBytes, shape.m, shape.k, tile);
  const bool c_misses_tlb = shape.c.row_stride != 1 && exceeds(kTlbReachBytes, shape.m, shape.n, tile);
  const auto m = float(shape.m), n = float(shape.n), k = float(shape.k);
  const float strided_entries =
      (a_misses_tlb ? m * k : 0) + (b_misses_tlb ? k * n : 0) + (c_misses_tlb ? 2 * m * n : 0);
  return cycles_in_tiles(shape, tile) + kStridedFetchCycles * strided_entries;
}

// The rows below the last whole vector, if they take less time as a product of their own. Otherwise 0.
inline Index rows_better_apart(const Shape& shape, const TileShape& tile) {
  Shape tiles = shape, fringe = shape;
  fringe.m = shape.m & (tile.lanes - 1);
  tiles.m = shape.m - fringe.m;
  if (tiles.m == 0 || fringe.m == 0 || shape.n * shape.k < Index(2 * kApartCycles / kMaddCycles)) return 0;
  const float apart = kApartCycles + cycles_in_tiles(tiles, tile) + cheapest_way(fringe, tile).cycles;
  return apart < cycles_in_tiles(shape, tile) ? fringe.m : 0;
}

// Whether C' = B' A' is the cheaper way.
inline bool transposing_pays(const Shape& shape, const TileShape& tile) {
  // Unless m or n is thin and k is not, how A and B lie matters less than how C does.
  if (shape.k <= kThinKSteps || std::min(shape.m, shape.n) > kComparedTiles * tile.mr)
    return std::abs(shape.c.col_stride) < std::abs(shape.c.row_stride);
  return planned_cycles(shape.transposed(), tile) < planned_cycles(shape, tile);
}

// The time of one step of k for a thread's share of C, in multiply-adds of single numbers.
inline Index share_madds(Index rows, Index cols, Index m, Index k, const TileShape& tile) {
  const Index fetching = tile.lanes * (kFetchAVectorMadds * rows + kFetchBVectorMadds * cols);
  // Shares that lie above one another both write to one cache line in each column of C.
  const Index false_sharing = rows < m ? kFalseSharingVectorMadds * tile.lanes / k * cols : 0;
  return rows * cols + fetching + false_sharing;
}

// How many threads `count` products of this size can keep busy.
inline int useful_threads(Index m, Index n, Index k, Index count, const TileShape& tile, int max_threads) {
  if (max_threads == 1) return 1;
  const double work = vector_madds(m, n, k, tile) * double(count);
  return static_cast<int>(std::clamp<double>(work / kLeastShareVectorMadds, 1, max_threads));
}

}  // namespace gemmlab::cost_model
