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

}  // namespace

Plan make_plan(const Shape& shape, const TileShape& tile, const Caches& caches, int max_threads) {
  Plan plan{};
  share_out(shape, tile, max_threads, plan);
  const Index m = plan.part_rows, n = plan.part_cols, bytes = tile.element_bytes;

  // A long kc means few visits to C. A panel of B, kc x nr, takes half of L1, and the panels of A flow past
  // it.
  plan.kc =
      even_blocks(shape.k, std::clamp(caches.l1 / 2, kSmallestPanel, kLargestPanel), tile.nr * bytes, 1);
  // A block of A takes a little over half of L2, and a packed block of B a share of L3.
  const Index line_bytes = plan.kc * bytes;
  plan.mc = even_blocks(m, std::min(caches.l2, kLargestBlock) * 9 / 16, line_bytes, tile.mr);

  // Packing pays when a block is read often and lies badly: spread over more memory than L2, its lines
  // compete for a few cache sets and many TLB entries. The kernels also need A's columns contiguous.
  const Index a_span = std::abs(shape.a_col_stride) * line_bytes,
              b_span = std::abs(shape.b_row_stride) * line_bytes;
  const bool a_lies_well = a_span <= (shape.a_aligned ? caches.l2 / 2 : caches.l1);
  // Rows of a panel of B that are shorter than a cache line waste L1, which shows when many tiles read them.
  const bool b_wastes_l1 = tile.nr * bytes < 64 && m > 12 * tile.mr;
  const bool b_lies_well = b_span <= (b_wastes_l1 ? caches.l1 : caches.l2 * 3 / 4);
  plan.pack_a = shape.a_row_stride != 1 || (n > tile.nr && !a_lies_well);
  plan.pack_b = shape.b_row_stride != 1 && m > 2 * tile.mr && !b_lies_well;
  plan.nc = plan.pack_b ? even_blocks(n, std::min(std::max(caches.l3 / 4, caches.l2), kLargestBlock),
                                      line_bytes, tile.nr)
                        : n;
  if (plan.pack_a) plan.mc = round_up(plan.mc, tile.mr);
  if (plan.pack_b) plan.nc = round_up(plan.nc, tile.nr);
  const Index last_rows = shape.m & (tile.lanes - 1);
  const bool dots_pay = 8 * last_rows <= 3 * tile.lanes && shape.k >= 16 * last_rows;
  plan.spare_rows = shape.b_row_stride == 1 && dots_pay ? last_rows : 0;
  plan.prefetch_c = shape.m * shape.n * bytes > caches.l2 / 2;
  return plan;
}

}  // namespace gemmlab
