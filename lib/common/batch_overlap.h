// Whether the Cs of a batch share entries. Products that do must take effect in order, and the others may run
// together. The answers are exact, so Cs that interleave without touching lose no speed.
#pragma once

#include <gemmlab/matrix.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

namespace gemmlab {

// One direction through a batch: down a matrix, across it, or from one matrix to the next.
struct Axis {
  // The sign of a stride makes no difference to overlap, and the stride of a single entry means nothing.
  Axis(Index length, Index stride) : length(length), stride(length > 1 ? std::abs(stride) : 1) {}

  // Elements from the first entry to the last.
  Index reach() const { return (length - 1) * stride; }

  Index length, stride;
};

// Whether two entries of one matrix lie at the same address.
inline bool overlaps_itself(Axis down, Axis across) {
  if (down.stride == 0 || across.stride == 0) return true;
  // The two directions first meet at the least common multiple of their strides.
  const Index divisor = std::gcd(down.stride, across.stride);
  return across.stride / divisor < down.length && down.stride / divisor < across.length;
}

// Whether each stride steps over all that the smaller strides reach, as in an array of three dimensions.
inline bool are_nested(std::array<Axis, 3> axes) {
  std::sort(axes.begin(), axes.end(), [](Axis x, Axis y) { return x.stride < y.stride; });
  Index reach = 0;
  for (const Axis axis : axes) {
    if (axis.length > 1 && axis.stride <= reach) return false;
    reach += axis.reach();
  }
  return true;
}

// Whether two entries of one matrix lie `distance` elements apart. `inner` has the smaller stride.
inline bool has_entries_apart_by(Index distance, Axis inner, Axis outer) {
  // Only these few steps along `outer` end near enough for steps along `inner` to cover the rest.
  const Index first = std::max((distance - inner.reach()) / outer.stride, 1 - outer.length);
  const Index last = std::min((distance + inner.reach()) / outer.stride, outer.length - 1);
  for (Index steps = first; steps <= last; ++steps) {
    const Index rest = std::abs(distance - steps * outer.stride);
    if (rest <= inner.reach() && rest % inner.stride == 0) return true;
  }
  return false;
}

// How many consecutive products of a batch can run together: all, unless some Cs share an entry.
// No length is 0, and one C does not overlap itself.
inline Index independent_products(Axis down, Axis across, Axis batch) {
  if (batch.length == 1 || are_nested({down, across, batch})) return batch.length;
  if (down.stride > across.stride) std::swap(down, across);
  for (Index apart = 1; apart < batch.length; ++apart) {
    if (has_entries_apart_by(apart * batch.stride, down, across)) return apart;
  }
  return batch.length;
}

}  // namespace gemmlab
