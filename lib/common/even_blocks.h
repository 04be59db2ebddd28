// Cuts a length into blocks of about one size, so that no sliver is left at the end.
#pragma once

#include <gemmlab/matrix.h>

#include <algorithm>

namespace gemmlab {

// The size of the fewest equal blocks that cover `length`. It is a multiple of `unit`, and at most `largest`
// unless that is less than a unit. So 100 in blocks of at most 64, in units of 8, gives 56.
constexpr Index even_blocks(Index length, Index largest, Index unit) {
  const Index largest_in_units = std::max<Index>(largest / unit, 1) * unit;
  const Index blocks = ceil_div(length, largest_in_units);
  return round_up(ceil_div(length, blocks), unit);
}

// The same, but a length that needs no cutting is left as it is.
constexpr Index block_size(Index length, Index largest, Index unit) {
  return length <= largest ? length : even_blocks(length, largest, unit);
}

}  // namespace gemmlab
