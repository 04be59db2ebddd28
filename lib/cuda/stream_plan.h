// How a product in host memory is cut into tiles that pass through the card. It needs no GPU.
#pragma once

#include <gemmlab/matrix.h>

#include <compare>
#include <optional>
#include <vector>

namespace gemmlab::cuda {

// Room on the card for a number of equal blocks.
struct Slots {
  Index rows = 0, cols = 0, count = 0;

  // Lines are padded, so that the kernels can move them 16 bytes at a time whichever way they run.
  static Index padded(Index length) { return length < 8 ? length : round_up(length, 8); }
  Index elements_each() const { return round_up(padded(rows) * padded(cols), 8); }
  Index elements() const { return count * elements_each(); }
};

// One product on the card: a tile of C gets one chunk of k.
struct Task {
  Index down, across, chunk;

  auto operator<=>(const Task&) const = default;
};

struct StreamPlan {
  Slots a, b, c;
  Index tiles_down, tiles_across, chunks;  // of m, n and k

  Index elements() const { return a.elements() + b.elements() + c.elements(); }

  // Every task, in the order that keeps the card waiting least. A tile's chunks come in rising order.
  std::vector<Task> order() const;
};

// Empty if not even the smallest tiles fit in `room` elements. m and n are positive.
std::optional<StreamPlan> make_stream_plan(Index m, Index n, Index k, Index room, bool may_cut_k);

}  // namespace gemmlab::cuda
