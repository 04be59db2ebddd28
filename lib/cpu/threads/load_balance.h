// Finds out whether the threads are equally fast, from how they did in the latest calls.
#pragma once

#include <gemmlab/matrix.h>

#include <algorithm>
#include <atomic>
#include <chrono>

#include "thread_pool.h"

namespace gemmlab {

// The slowest thread's time for its work over the mean, averaged over a few calls.
class Lag {
 public:
  // Whether the wait for the slowest costs more than cutting the work into pieces would.
  bool is_large() const { return lag_ > 1.15f; }

  // One call that was interrupted does not count for much.
  void record(float lag) {
    lag_.store(0.75f * lag_ + 0.25f * std::min(lag, 1.5f), std::memory_order_relaxed);
  }

 private:
  std::atomic<float> lag_ = 1.18f;  // until more is known, the smaller risk is to expect a straggler
};

// One call's threads, from its start.
class Race {
 public:
  // A thread has done this many entries of C.
  void finish(Index entries) {
    const Index pace = std::chrono::nanoseconds(Clock::now() - start_).count() * 1024 / entries + 1;
    total_ += pace;
    raise_to(slowest_, pace);
  }

  float lag(int threads) const { return float(slowest_ * threads) / float(total_); }

 private:
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start_ = Clock::now();
  std::atomic<Index> total_ = 0, slowest_ = 0;
};

}  // namespace gemmlab
