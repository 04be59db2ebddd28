// Makes a plan in a fixed order: the threads, the path, the prefetching, the blocks, and what to pack.
// Read it from make_plan(), at the bottom. Whatever is a matter of speed, it asks cost_model.h.
#include "plan.h"

#include <algorithm>

#include "cost_model.h"
#include "lib/common/even_blocks.h"
#include "lib/cpu/base/workspace.h"

namespace gemmlab {
namespace {

using namespace fitted;

// Together these keep the promise of at most 12 MB for each thread, whatever the caches claim.
constexpr Index kMostBlockOfABytes = 3456 * kKiB, kMostBlockOfBBytes = 6 * kMiB, kMostCBufferBytes = 2 * kMiB;

CacheBudgets bounded(const CacheBudgets& budgets) {
  return {std::clamp(budgets.panel_of_b, kLeastPanelBytes, kMostPanelBytes),
          std::min(budgets.block_of_a, kMostBlockOfABytes), std::min(budgets.block_of_b, kMostBlockOfBBytes)};
}

Path choose_path(const Shape& shape) {
  if (cost_model::sweep_pays(shape))
    return shape.m > kThinSideEntries ? Path::kSweepDown : Path::kSweepAcross;
  // The kernels need C's columns contiguous, and in the type of their sums.
  return shape.c.row_stride == 1 && !shape.converted ? Path::kFiveLoops : Path::kBufferedC;
}

// ---- Sweeps ----

Index columns_per_sweep_block(const Shape& shape, const TileShape& tile, bool from_memory) {
  if (!from_memory && shape.m <= tile.tallest) return kSweepOneTileHighColumns;
  // A second row of tiles should find B in L1.
  constexpr Index kWholeTiles = 24;  // columns that tiles 4, 6, 8 or 12 wide all fill
  static_assert(kSweepAcrossFromMemoryEntries >= kWholeTiles * (kThinSideEntries + kThinKSteps));
  const Index entries = from_memory ? kSweepAcrossFromMemoryEntries : kSweepAcrossEntries;
  return entries / kWholeTiles / (shape.m + shape.k) * kWholeTiles;
}

void plan_sweep(const Shape& shape, const TileShape& tile, const Caches& caches, Plan& plan) {
  const auto [thin_side, long_side] = std::minmax(shape.m, shape.n);
  plan.from_memory =
      cost_model::exceeds(cost_model::cached_bytes(caches), long_side, thin_side + shape.k, tile);
  plan.kc = shape.k;
  if (plan.path == Path::kSweepAcross) {
    plan.mc = shape.m;
    plan.nc = columns_per_sweep_block(shape, tile, plan.from_memory);
  } else {
    const Index block_bytes = plan.from_memory ? kSweepDownFromMemoryBytes : kSweepDownBytes;
    plan.mc = round_up(block_bytes / (shape.k * tile.element_bytes), tile.mr);
    plan.nc = shape.n;
    plan.pack_a = true;
    plan.prefetch_rows = kStreamAheadBytes / tile.element_bytes;
  }
}

// ---- The five loops ----

// Usually a panel of B serves many tiles, so it must stay in L1.
Index largest_kc(const Shape& shape, const TileShape& tile, const CacheBudgets& budgets, bool streams_a) {
  if (streams_a) return kStreamedColumns;
  const Index usual = budgets.panel_of_b / (tile.nr * tile.element_bytes);
  if (!cost_model::streams_b(shape, tile)) return usual;
  // A streamed B is faster in longer runs. But A must fit L2, and a panel of A and of B the FallbackBuffer.
  const Index bytes = std::min<Index>(budgets.block_of_a, FallbackBuffer::kBytes / 2);
  return std::max(usual, bytes / ((round_up(shape.m, tile.mr) + tile.nr) * tile.element_bytes));
}

Index budget_of_streamed_a(const Shape& shape, const Caches& caches, const CacheBudgets& budgets) {
  if (shape.k <= kThinKSteps) return kThinStreamedBlockPerUsual.of(budgets.block_of_a);
  return std::min(kStreamedBlockPerL1.of(caches.l1), budgets.block_of_a);
}

void plan_c_buffer(const Shape& shape, const TileShape& tile, const CacheBudgets& budgets, Plan& plan) {
  // Each block of C converts its A and B anew, so with conversions the blocks are as large as they may be.
  const Index bytes = shape.converted ? kMostCBufferBytes : std::min(budgets.block_of_a, kMostCBufferBytes);
  const Index cols = block_size(plan.partition.cols, kMostBufferedColumns, tile.nr);
  const Index rows = block_size(plan.partition.rows, bytes / (cols * tile.element_bytes), tile.mr);
  // An odd number of vectors spreads the columns over the sets of the cache.
  plan.c_buffer = {rows, cols, (ceil_div(rows, tile.lanes) | 1) * tile.lanes};
}

Index rows_to_prefetch_below(const Shape& shape, const TileShape& tile, const Plan& plan) {
  if (plan.prefetch == Prefetch::kAAndCBelow)
    return std::min(plan.mc, kStreamAheadBytes / tile.element_bytes);
  if (plan.prefetch != Prefetch::kCBelow) return 0;
  return std::clamp(kCAheadBytesTimesSteps / shape.k, kLeastCAheadBytes, kMostCAheadBytes) /
         tile.element_bytes;
}

bool should_pack_a(const Shape& shape, const TileShape& tile, const Caches& caches, const Plan& plan) {
  if (shape.a.row_stride != 1 || shape.converted) return true;  // the kernels could not read it as it is
  if (plan.prefetch == Prefetch::kAAndCBelow) return false;     // it is streamed
  return cost_model::packing_a_pays(shape, tile, caches, plan.partition.cols, plan.kc);
}

void plan_five_loops(const Shape& shape, const TileShape& tile, const Caches& caches,
                     const CacheBudgets& budgets, Plan& plan) {
  plan.prefetch = cost_model::best_prefetch(shape, tile, caches);
  const bool streams_a = plan.prefetch == Prefetch::kAAndCBelow;
  plan.fringe_rows = cost_model::best_fringe_rows(shape, tile);

  // What the loops get at a time: a thread's share of C, or else one buffer of it.
  const bool buffers_c = plan.path == Path::kBufferedC;
  if (buffers_c) plan_c_buffer(shape, tile, budgets, plan);
  const Index rows = buffers_c ? plan.c_buffer.rows : plan.partition.rows;
  const Index cols = buffers_c ? plan.c_buffer.cols : plan.partition.cols;

  // The blocks. Only packing gives a reason to cut B's columns.
  plan.kc = block_size(shape.k, largest_kc(shape, tile, budgets, streams_a), 1);
  const Index kc_bytes = plan.kc * tile.element_bytes;
  const Index a_bytes = streams_a ? budget_of_streamed_a(shape, caches, budgets) : budgets.block_of_a;
  plan.mc = block_size(rows, a_bytes / kc_bytes, tile.mr);
  plan.nc = cols;
  plan.prefetch_rows = rows_to_prefetch_below(shape, tile, plan);

  // Packing.
  const bool has_tiles = plan.fringe_rows < shape.m;
  plan.pack_a = has_tiles && should_pack_a(shape, tile, caches, plan);
  plan.pack_b =
      shape.converted || cost_model::packing_b_pays(shape, tile, caches, plan.partition.rows, plan.kc);
  if (plan.pack_a) plan.mc = round_up(plan.mc, tile.mr);
  if (plan.pack_b) plan.nc = round_up(block_size(cols, budgets.block_of_b / kc_bytes, tile.nr), tile.nr);
}

}  // namespace

CacheBudgets budgets_for(const Caches& caches) {
  return bounded({kPanelOfBPerL1.of(caches.l1), kBlockOfAPerL2.of(caches.l2),
                  std::max<Index>(kBlockOfBPerL3.of(caches.l3), caches.l2)});
}

Plan with_least_memory(Plan plan, const TileShape& tile) {
  plan.mc = tile.mr;
  plan.nc = tile.nr;
  if (plan.path == Path::kBufferedC) plan.c_buffer = {tile.mr, tile.nr, tile.mr};
  return plan;
}

[[gnu::flatten]] Plan make_plan(const Shape& shape, const TileShape& tile, const Caches& caches,
                                int max_threads, const std::optional<CacheBudgets>& tuned) {
  Plan plan{.partition = best_partition(shape.m, shape.n, shape.k, tile, max_threads),
            .path = choose_path(shape)};
  if (plan.path == Path::kSweepAcross || plan.path == Path::kSweepDown) {
    plan_sweep(shape, tile, caches, plan);
  } else {
    plan_five_loops(shape, tile, caches, tuned ? bounded(*tuned) : budgets_for(caches), plan);
  }
  return plan;
}

}  // namespace gemmlab
