// Passes over a batch of matrices, in memory order and on all cores: large operands hold billions of entries.
#pragma once

#include <functional>

#include "testcpp/plugin/call.h"

namespace lab {

// Cuts [0, count) into pieces and calls `work(begin, end)` for each, in parallel where the total cost pays.
void in_parallel(Index count, Index cost_each, const std::function<void(Index, Index)>& work);

// Calls `visit(index in the batch, i, j, offset in elements)` for the entries from `begin` to `end`.
// Both come by value, so that the compiler knows that no store can change them.
template <class Visit>
void sweep_range(const Operand operand, Index begin, Index end, const Visit visit) {
  const Index length = operand.length(), lines = operand.lines();
  if (begin >= end) return;
  Index first = begin % length, line = begin / length % lines, in_batch = begin / length / lines;
  for (Index left = end - begin; left > 0; first = 0) {
    const Index last = first + left < length ? first + left : length;
    const Index start = in_batch * operand.batch_stride + line * operand.leading_dimension;
    for (Index along = first; along < last; ++along) {
      visit(in_batch, operand.by_rows ? line : along, operand.by_rows ? along : line,
            start + along * operand.step);
    }
    left -= last - first;
    if (++line == lines) line = 0, ++in_batch;
  }
}

// The same for every entry, from several threads.
template <class Visit>
void sweep(const Operand& operand, Index batch, const Visit& visit) {
  in_parallel(operand.rows * operand.cols * batch, 1,
              [&](Index begin, Index end) { sweep_range(operand, begin, end, visit); });
}

}  // namespace lab
