#include "plan.h"

#include <gemmlab/cpus.h>

#include <algorithm>
#include <cstdlib>

#include "workspace.h"

namespace gemmlab {
namespace {
#define KNOB(name, d) ([]{ static const Index v = getenv(#name) ? atol(getenv(#name)) : d; return v; }())

// The size of the fewest equal blocks, multiples of `unit` and about `limit` at most, that cover `length`.
Index even_blocks(Index length, Index limit, Index unit) {
  if (length > limit) length = ceil_div(length, ceil_div(length, std::max(unit, limit / unit * unit)));
  return round_up(length, unit);
}

// Cuts C into a grid with a part for each thread, so that the slowest part ends as early as it can.
void share_out(const Shape& shape, const TileShape& tile, int max_threads, Plan& plan) {
  plan.threads = 1;
  plan.part_rows = shape.m;
  plan.part_cols = shape.n;
  const double work = static_cast<double>(shape.m) * static_cast<double>(shape.n) * static_cast<double>(shape.k);
  const double worthwhile = work / static_cast<double>(KNOB(WORK, 16384) * tile.lanes);
  const auto threads = static_cast<Index>(std::min<double>(std::min(max_threads, kMaxThreads), worthwhile));
  if (threads < 2) return;
  // A part costs its area, plus fetching its rows of A and its columns of B.
  const auto cost = [&](Index rows, Index cols) { return rows * cols + tile.lanes * (2 * rows + cols); };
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
  plan.kc = even_blocks(shape.k, KNOB(KC, 384), 1);
  plan.mc = even_blocks(m, caches.l2 * KNOB(L2, 50) / 100 / (plan.kc * bytes), tile.mr);
  plan.pack_a = shape.a_row_stride != 1 || n > KNOB(PA, 48);
  plan.pack_b = shape.b_row_stride != 1 ? m > KNOB(PBT, 64) : m > KNOB(PB, 100000);
  plan.nc = even_blocks(n, KNOB(L3, 8192) * 1024 / (plan.kc * bytes), tile.nr);
  return plan;
}

}  // namespace gemmlab
