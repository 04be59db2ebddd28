#include "stream_plan.h"

#include <algorithm>
#include <utility>

#include "fitted.h"
#include "shapes.h"

namespace gemmlab::cuda {
namespace {

using namespace fitted;

constexpr Index kFewestSlots = 2, kMostSlots = 256, kMostSlotsForC = 40;
constexpr Index kSlotsInTransit = 4;  // for blocks that are on their way in or out

// Tiles and chunks are whole multiples of the tiled kernel's own.
constexpr BlockShape kKernelTile = block_shapes({sizeof(double), 1})[0];

}  // namespace

std::optional<StreamPlan> make_stream_plan(Index m, Index n, Index k, Index room, bool may_cut_k) {
  const Index side = std::clamp(round_up(std::max(m, n) / kHostTilesAlongC, kKernelTile.rows),
                                kSmallestHostTile, kLargestHostTile);
  Index rows = std::min(m, side), cols = std::min(n, side), depth = std::max<Index>(k, 1);
  while (rows < m && rows * (depth + cols) < kSmallestCopy) rows = std::min(m, 2 * rows);
  while (cols < n && cols * (depth + rows) < kSmallestCopy) cols = std::min(n, 2 * cols);

  // The card can start on a short chunk sooner, but each chunk is another pass over the tile.
  if (may_cut_k && m > rows && n > cols)
    depth = round_up(ceil_div(depth, ceil_div(depth, kLongestChunk)), kKernelTile.depth);

  StreamPlan plan{};
  for (;;) {
    plan.a = {rows, depth, kFewestSlots};
    plan.b = {depth, cols, kFewestSlots};
    plan.c = {rows, cols, kFewestSlots};
    if (plan.elements() <= room) break;
    Index& longest = may_cut_k && depth > std::max(rows, cols) ? depth : rows > cols ? rows : cols;
    if (longest == 1) return {};
    longest = ceil_div(longest, 2);
  }
  plan.tiles_down = ceil_div(m, rows);
  plan.tiles_across = ceil_div(n, cols);
  plan.chunks = std::max<Index>(ceil_div(k, depth), 1);

  // The room that is left goes to A, B and C in turn. A panel that only one tile needs is not worth keeping.
  const auto wanted = [&](Index panels, Index uses) {
    return std::min(panels * plan.chunks, uses > 1 ? kMostSlots : kSlotsInTransit);
  };
  const std::pair<Slots*, Index> wishes[] = {
      {&plan.a, wanted(plan.tiles_down, plan.tiles_across)},
      {&plan.b, wanted(plan.tiles_across, plan.tiles_down)},
      {&plan.c, std::min(plan.tiles_down * plan.tiles_across, kMostSlotsForC)}};
  for (const auto& [slots, wish] : wishes) slots->count = std::min(slots->count, wish);
  for (Index round = 0; round < kMostSlots; ++round) {
    for (const auto& [slots, wish] : wishes) {
      if (slots->count < wish && plan.elements() + slots->elements_each() <= room) ++slots->count;
    }
  }
  return plan;
}

// C is taken in regions whose panels all fit on the card. A region grows from its corner a row and a column
// at a time, so that 2 s panels already give work for s^2 tiles:
//
//     0 1 4
//     2 3 5
//     6 7 8
//
// Even so the first tiles wait for their panels. So they take their first chunks together, then their second,
// and the wait is for one chunk only.
std::vector<Task> StreamPlan::order() const {
  const Index height = std::max<Index>(a.count / chunks, 1), width = std::max<Index>(b.count / chunks, 1);
  std::vector<Task> tiles;
  for (Index left = 0; left < tiles_across; left += width) {
    for (Index top = 0; top < tiles_down; top += height) {
      const Index rows = std::min(height, tiles_down - top), cols = std::min(width, tiles_across - left);
      for (Index shell = 0; shell < std::max(rows, cols); ++shell) {
        for (Index i = 0; i < std::min(shell, rows) && shell < cols; ++i)
          tiles.push_back({top + i, left + shell});
        for (Index j = 0; j < std::min(shell + 1, cols) && shell < rows; ++j)
          tiles.push_back({top + shell, left + j});
      }
    }
  }

  std::vector<Task> tasks;
  const auto opening = static_cast<Index>(double(tiles.size()) * kOpeningShare);
  Index together = std::max<Index>(std::min({c.count - kSlotsInTransit, height * width, opening}), 1);
  for (Index first = 0; first < std::ssize(tiles); first += std::exchange(together, 1)) {
    for (Index chunk = 0; chunk < chunks; ++chunk) {
      for (Index tile = first; tile < first + together; ++tile)
        tasks.push_back({tiles[tile].down, tiles[tile].across, chunk});
    }
  }
  return tasks;
}

}  // namespace gemmlab::cuda
