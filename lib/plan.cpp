#include "plan.h"

#include <gemmlab/cpus.h>

#include <algorithm>
#include <cstdlib>

#include "workspace.h"

namespace gemmlab {
namespace {

// Vector multiply-adds that make a thread worth its while.
constexpr Index kSmallestShare = 32768;
// And those that fit in the time it takes two cores to pass a cache line back and forth.
constexpr Index kLineFight = 400;

// Bounds on a panel of B, in bytes. The largest leaves room in the reserve for a panel of A beside it.
constexpr Index kSmallestPanel = Index{8} << 10, kLargestPanel = Reserve::kBytes / 8;

// No packed block is larger than this many bytes, whatever the caches claim.
constexpr Index kLargestBlock = Index{6} << 20;

// The size of the fewest equal blocks that cover `length`. Each fits in `room` bytes, at `bytes_each`, and is
// a multiple of `unit` unless it is the only one.
Index even_blocks(Index length, Index room, Index bytes_each, Index unit) {
  if (length * bytes_each <= room) return length;
  const Index largest = std::max<Index>(room / bytes_each / unit, 1) * unit;
  return round_up(ceil_div(length, ceil_div(length, largest)), unit);
}

// Cuts C into a grid with a part for each thread, so that the slowest part ends as early as it can.
void share_out(const Shape& shape, const TileShape& tile, int max_threads, Plan& plan) {
  plan.threads = 1;
  plan.part_rows = shape.m;
  plan.part_cols = shape.n;
  const double work =
      static_cast<double>(shape.m) * static_cast<double>(shape.n) * static_cast<double>(shape.k);
  const auto smallest_share = static_cast<double>(kSmallestShare * tile.lanes);
  if (max_threads < 2 || work < 2 * smallest_share) return;
  const auto threads =
      static_cast<Index>(std::min<double>(std::min(max_threads, kMaxThreads), work / smallest_share));
  // For each step of k, a part costs its area, plus fetching its rows of A and its columns of B.
  // Parts above one another also fight over a cache line in each column of C.
  const Index fight = kLineFight * tile.lanes / shape.k;
  const auto cost = [&](Index rows, Index cols) {
    return rows * cols + tile.lanes * (2 * rows + cols) + (rows < shape.m ? fight * cols : 0);
  };
  for (Index down = 1; down <= threads; ++down) {
    const Index rows = round_up(ceil_div(shape.m, down), tile.lanes);
    const Index cols = round_up(ceil_div(shape.n, threads / down), tile.nr);
    if (cost(rows, cols) >= cost(plan.part_rows, plan.part_cols)) continue;
    plan.part_rows = rows;
    plan.part_cols = cols;
  }
  plan.threads = static_cast<int>(ceil_div(shape.m, plan.part_rows) * ceil_div(shape.n, plan.part_cols));
}

// Packing pays when a block is read often and lies badly: spread over more memory than L2, its lines compete
// for a few cache sets and many TLB entries.
bool should_pack_a(const Shape& shape, const TileShape& tile, const Caches& caches, const Plan& plan) {
  if (shape.a_row_stride != 1) return true;  // the kernels need contiguous columns
  const Index span = std::abs(shape.a_col_stride) * plan.kc * tile.element_bytes;
  // Vectors that straddle cache lines load more slowly, which shows when many panels of B read them.
  const bool straddles = !shape.a_aligned && plan.part_cols > 16 * tile.nr;
  return plan.part_cols > tile.nr && span > (straddles ? caches.l1 : caches.l2 / 2);
}

bool should_pack_b(const Shape& shape, const TileShape& tile, const Caches& caches, const Plan& plan) {
  if (shape.b_row_stride == 1) return false;  // nr plain streams are as good as one
  const Index span = std::abs(shape.b_row_stride) * plan.kc * tile.element_bytes;
  // Rows shorter than a cache line waste L1, which shows when many tiles read them.
  const bool wastes_l1 = tile.nr * tile.element_bytes < 64 && plan.part_rows > 12 * tile.mr;
  // Only the panel in use need be near, unless a round stride crowds all its rows into the same sets.
  const bool crowds = shape.b_row_stride * tile.element_bytes % 1024 == 0;
  const Index room = wastes_l1 ? caches.l1 : crowds ? caches.l2 * 3 / 4 : caches.l2 * 3;
  return plan.part_rows > 2 * tile.mr && span > room;
}

// The row kernel wins when a vector would be mostly idle, and k is long enough to pay for finishing a row.
Index count_spare_rows(const Shape& shape, const TileShape& tile) {
  const Index rows = shape.m & (tile.lanes - 1);
  const Index most = shape.b_row_stride == 1                            ? 3 * tile.lanes / 8
                     : shape.b_col_stride == 1 && tile.nr == tile.lanes ? 2
                                                                        : 0;
  return rows <= most && shape.k >= 16 * rows ? rows : 0;
}

}  // namespace

Plan make_plan(const Shape& shape, const TileShape& tile, const Caches& caches, int max_threads) {
  Plan plan{};
  share_out(shape, tile, max_threads, plan);

  // A panel of B takes half of L1, a block of A a little over half of L2, and a block of B a share of L3.
  const Index panel_room = std::clamp(caches.l1 / 2, kSmallestPanel, kLargestPanel);
  const Index a_room = std::min(caches.l2, kLargestBlock) * 9 / 16;
  const Index b_room = std::min(std::max(caches.l3 / 4, caches.l2), kLargestBlock);
  plan.kc = even_blocks(shape.k, panel_room, tile.nr * tile.element_bytes, 1);
  plan.mc = even_blocks(plan.part_rows, a_room, plan.kc * tile.element_bytes, tile.mr);
  plan.nc = plan.part_cols;

  plan.pack_a = should_pack_a(shape, tile, caches, plan);
  plan.pack_b = should_pack_b(shape, tile, caches, plan);
  if (plan.pack_a) plan.mc = round_up(plan.mc, tile.mr);
  if (plan.pack_b)
    plan.nc = round_up(even_blocks(plan.nc, b_room, plan.kc * tile.element_bytes, tile.nr), tile.nr);
  plan.spare_rows = count_spare_rows(shape, tile);
  plan.prefetch_c = shape.m * shape.n * tile.element_bytes > caches.l2 / 2;
  return plan;
}

}  // namespace gemmlab
