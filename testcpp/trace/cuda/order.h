// Which accesses are ordered before which. The simulator runs threads one after another, but a card promises
// an order only across a launch, a barrier or a warp's collective operation.
//
// Time ticks whenever a thread starts a turn or signals others. So "before the block's last barrier" is one
// comparison. Only a barrier of some of the threads needs a clock for each thread.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "include/simulator/calls.h"

namespace simulator {

constexpr int kMostThreads = 1024;

using Time = std::uint64_t;  // 0 is never

// For each thread of the block, the time before which its accesses are known to be over.
using Clock = std::vector<Time>;
using SharedClock = std::shared_ptr<const Clock>;

struct Access {
  enum Kind { kRead, kWrite, kAtomic, kCopy };  // a copy is asynchronous, and still on its way
  static constexpr unsigned kMostSteps = 0xffff;

  Time time : 36;
  std::uint64_t thread : 10;
  std::uint64_t kind : 2;
  std::uint64_t step : 16;  // how many accesses the thread had made since the block's barrier
  const void* code;

  bool operator==(const Access&) const = default;
};

struct Order {
  Time now = 1, launch_start = 1, block_start = 1, last_barrier = 1;
  Time last_shared_fence = 1, last_global_fence = 1;  // of the last barriers that covered each memory
  std::array<Time, kMostThreads / kLanes> last_warp_barrier = {};

  // Whether `earlier` is certainly over, for a thread of this block. `horizon` is when the memory was new,
  // and `fence` when a barrier last covered it.
  bool precedes(const Access& earlier, unsigned thread, const Clock* known, Time horizon, Time fence) const {
    if (earlier.time < block_start) return earlier.time < horizon;
    if (earlier.time < fence || earlier.thread == thread) return true;
    if (earlier.thread / kLanes == thread / kLanes && earlier.time < last_warp_barrier[thread / kLanes])
      return true;
    return known && earlier.time < (*known)[earlier.thread];
  }

  // Adds all that a thread has done, and all that it knows of, to what a barrier will pass on.
  void publish(int thread, const Clock* known, Clock& gathered) {
    if (known) merge(*known, gathered);
    const int warp = thread / kLanes, end = std::min((warp + 1) * kLanes, int(gathered.size()));
    for (int lane = warp * kLanes; lane < end; ++lane)
      gathered[lane] = std::max(gathered[lane], last_warp_barrier[warp]);
    gathered[thread] = ++now;
  }

  static void merge(const Clock& from, Clock& into) {
    for (std::size_t thread = 0; thread < into.size(); ++thread)
      into[thread] = std::max(into[thread], from[thread]);
  }
};

inline Order order;

}  // namespace simulator
