// Finds out whether the threads are equally fast, from how they did in the latest calls.
//
// They often are not: cores may differ in design, or share their hardware with other work. Equal shares then
// leave the fast threads waiting for the slow one. Work stealing mends that, but it is not free.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>

#include "lib/cpu/base/fitted.h"
#include "thread_pool.h"

namespace gemmlab {

// Times the threads of one call, from when it is constructed.
class ThreadTimes {
 public:
  // A thread has just done its first `entries` of C.
  void record_finish(Index entries) {
    const Index nanoseconds = std::chrono::nanoseconds(Clock::now() - start_).count();
    const Index per_1024_entries = nanoseconds * 1024 / entries + 1;
    total_ += per_1024_entries;
    atomic_max(slowest_, per_1024_entries);
  }

  // The slowest thread's time for an entry, over the mean. It is 1 if all are equally fast.
  float imbalance(int threads) const { return float(slowest_ * threads) / float(total_); }

 private:
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start_ = Clock::now();
  std::atomic<Index> total_ = 0, slowest_ = 0;
};

// A moving average of the calls' imbalances.
class LoadImbalance {
 public:
  // Whether the wait for the slowest thread costs more than cutting the shares into chunks would.
  bool is_large() const { return average_ > fitted::kChunkingImbalance; }

  void record(float imbalance) {
    constexpr float kWeight = fitted::kLatestCallWeight;
    const float latest = std::min(imbalance, fitted::kMostImbalance);
    average_.store((1 - kWeight) * average_ + kWeight * latest, std::memory_order_relaxed);
  }

 private:
  std::atomic<float> average_ = fitted::kInitialImbalance;
};

}  // namespace gemmlab
