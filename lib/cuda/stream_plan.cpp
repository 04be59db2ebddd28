#include "stream_plan.h"

#include <algorithm>
#include <utility>

namespace gemmlab::cuda {
namespace {

// Smaller tiles start sooner, and larger ones keep the card busier.
constexpr Index kSmallestSide = 512, kLargestSide = 2048, kLongestChunk = 4096;
constexpr Index kSmallestCopy = Index{1} << 20;  // elements that are worth a call
constexpr Index kFewestSlots = 2, kMostSlots = 256, kMostSlotsForC = 40;
constexpr Index kSpareSlotsForC = 4;  // for tiles that are on their way in or out

}  // namespace

std::optional<StreamPlan> make_stream_plan(Index m, Index n, Index k, Index room, bool may_cut_k) {
  const Index side = std::clamp(round_up(std::max(m, n) / 8, 128), kSmallestSide, kLargestSide);
  Index rows = std::min(m, side), cols = std::min(n, side), depth = std::max<Index>(k, 1);
  while (rows < m && rows * (depth + cols) < kSmallestCopy) rows = std::min(m, 2 * rows);
  while (cols < n && cols * (depth + rows) < kSmallestCopy) cols = std::min(n, 2 * cols);

  // The card can start on a short chunk sooner, but each chunk is another pass over the tile.
  if (may_cut_k && m > rows && n > cols)
    depth = round_up(ceil_div(depth, ceil_div(depth, kLongestChunk)), 32);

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

  // What is left goes to each in turn. A panel that only one tile needs is not worth keeping.
  const auto wanted = [&](Index panels, Index uses) {
    return std::min(panels * plan.chunks, uses > 1 ? kMostSlots : 4);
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
std::vector<Step> StreamPlan::order() const {
  const Index height = std::max<Index>(a.count / chunks, 1), width = std::max<Index>(b.count / chunks, 1);
  std::vector<Step> tiles;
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

  std::vector<Step> steps;
  Index together =
      std::max<Index>(std::min({c.count - kSpareSlotsForC, height * width, std::ssize(tiles) * 9 / 16}), 1);
  for (Index first = 0; first < std::ssize(tiles); first += std::exchange(together, 1)) {
    for (Index chunk = 0; chunk < chunks; ++chunk) {
      for (Index tile = first; tile < first + together; ++tile)
        steps.push_back({tiles[tile].down, tiles[tile].across, chunk});
    }
  }
  return steps;
}

}  // namespace gemmlab::cuda
