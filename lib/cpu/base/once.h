// Values that are found at their first use, safely across a fork.
//
// A function's own `static` will not do. If a process forks while another thread initialises one, the child
// waits forever for that thread, which it does not have.
#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <atomic>

namespace gemmlab {

// A mutex that remembers which process locked it. A forked child finds another process there, and goes in.
class ForkSafeMutex {
 public:
  void lock() {
    const pid_t this_process = getpid();
    while (holder_.exchange(this_process) == this_process) usleep(kMicrosecondsBetweenTries);
  }
  void unlock() { holder_ = 0; }

 private:
  static constexpr int kMicrosecondsBetweenTries = 20;
  std::atomic<pid_t> holder_ = 0;
};

// Declare it `constinit`, so that it is ready before any constructor runs.
template <class T>
class Once {
 public:
  // The first call's `find` gives the value for all calls.
  [[gnu::always_inline]] const T& get(T (*find)()) {
    if (!found_.load(std::memory_order_acquire)) [[unlikely]]
      set(find);
    return value_;
  }

 private:
  [[gnu::noinline, gnu::cold]] void set(T (*find)()) noexcept {
    mutex_.lock();
    if (!found_) value_ = find();
    found_ = true;
    mutex_.unlock();
  }

  T value_{};
  std::atomic<bool> found_ = false;
  ForkSafeMutex mutex_;
};

}  // namespace gemmlab
