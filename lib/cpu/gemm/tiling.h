// Cuts rows or columns into tiles. A sliver of a tile has too few sums to keep the multipliers busy, so both
// ways here avoid one.
#pragma once

#include <array>
#include <cstdint>

#include "lib/cpu/base/fitted.h"
#include "lib/cpu/kernels/table.h"

namespace gemmlab {

// Rounds up to a multiple of `power`, which is a power of two: (20, 8) gives 24, and not 32. It is the same
// as round_up, with no division.
inline Index round_up_to_power_of_two(Index length, Index power) { return (length + power - 1) & -power; }

// The next tile's height or width, when `left` rows or columns remain. It is `full`, except that the last two
// tiles share evenly, in multiples of `unit`. So 26 columns in tiles of 8 become 8, 8, 5 and 5.
inline Index next_extent(Index left, Index full, Index unit) {
  if (left <= full) return left;
  return left >= 2 * full ? full : round_up_to_power_of_two((left + 1) >> 1, unit);
}

// The fewest tiles that cover some columns, as equal as they can be: some are `width` wide, and some one
// wider. So 26 columns in tiles of at most 8 become 6, 6, 7 and 7.
struct EvenSplit {
  std::uint16_t width, narrow_tiles, wide_tiles;
};

constexpr Index kMostEvenlySplitColumns = UINT16_MAX;

constexpr EvenSplit divide_evenly(Index cols, Index widest) {
  const Index tiles = ceil_div(cols, widest), wide_tiles = cols % tiles;
  return {std::uint16_t(cols / tiles), std::uint16_t(tiles - wide_tiles), std::uint16_t(wide_tiles)};
}

// A table, because two divisions would take as long as a small product.
inline constexpr auto kEvenSplits = [] {
  std::array<std::array<EvenSplit, fitted::kSmallSideEntries + 1>, kMaxTileCols + 1> splits{};
  for (int widest = 1; widest <= kMaxTileCols; ++widest) {
    for (int cols = 1; cols <= fitted::kSmallSideEntries; ++cols)
      splits[widest][cols] = divide_evenly(cols, widest);
  }
  return splits;
}();

[[gnu::always_inline]] inline EvenSplit even_split(Index cols, Index widest) {
  return cols <= fitted::kSmallSideEntries ? kEvenSplits[widest][cols] : divide_evenly(cols, widest);
}

}  // namespace gemmlab
