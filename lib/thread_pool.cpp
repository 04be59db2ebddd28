#include "thread_pool.h"

#include <pthread.h>

#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <new>
#include <thread>

namespace gemmlab {
namespace {

// Calls tend to come in runs, and waking a sleeper takes tens of microseconds, so helpers linger.
constexpr std::chrono::microseconds kLinger(500);

// Waits without sleeping. Yielding now and then lets the awaited thread run if it shares our CPU.
template <class Done>
void spin_until(const Done& done) {
  for (unsigned spins = 1; !done(); ++spins) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
    if (spins % 256 == 0) std::this_thread::yield();
  }
}

class Pool {
 public:
  bool try_run(Index count, int threads, TaskFunction function, const void* context) {
    if (in_use_.exchange(true)) return false;
    hire(threads - 1);
    function_ = function;
    context_ = context;
    count_ = count;
    std::fegetenv(&environment_);
    raised_ = 0;
    next_task_ = 0;
    left_ = 0;
    seats_ = threads - 1;
    if (sleepers_ > 0) {
      const std::lock_guard lock(mutex_);
      for (int seat = 1; seat < threads; ++seat) wake_.notify_one();
    }
    work();
    // Only those who came are waited for: a helper that is slow to wake never holds up a call.
    const int came = threads - 1 - seats_.exchange(0);
    spin_until([&] { return left_ == came; });
    if (const int news = raised_ & ~std::fetestexcept(FE_ALL_EXCEPT)) std::feraiseexcept(news);
    in_use_ = false;
    return true;
  }

 private:
  void hire(int wanted) {
    if (helpers_ >= wanted) return;
    sigset_t all, callers;  // the program's signals are not for our threads
    sigfillset(&all);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    const auto start = [](void* pool) -> void* { static_cast<Pool*>(pool)->serve(); };
    for (pthread_t id; helpers_ < wanted && pthread_create(&id, nullptr, start, this) == 0; ++helpers_) {
      pthread_detach(id);
    }
    pthread_sigmask(SIG_SETMASK, &callers, nullptr);
  }

  void work() {
    for (Index task = next_task_++; task < count_; task = next_task_++) function_(context_, task);
  }

  bool take_seat() {
    int seats = seats_;
    while (seats > 0 && !seats_.compare_exchange_weak(seats, seats - 1)) {
    }
    return seats > 0;
  }

  void wait_for_seat() {
    using Clock = std::chrono::steady_clock;
    while (!take_seat()) {
      const auto bedtime = Clock::now() + kLinger;
      bool tired = false;
      spin_until([&] { return seats_ > 0 || (tired = Clock::now() > bedtime); });
      if (!tired) continue;
      std::unique_lock lock(mutex_);
      ++sleepers_;
      if (seats_ == 0) wake_.wait(lock);
      --sleepers_;
    }
  }

  [[noreturn]] void serve() {
    for (;;) {
      wait_for_seat();
      std::fesetenv(&environment_);  // the caller's rounding mode, or the bits would depend on who works
      work();
      raised_ |= std::fetestexcept(FE_ALL_EXCEPT);
      ++left_;
    }
  }

  std::atomic<bool> in_use_ = false;
  int helpers_ = 0;
  TaskFunction function_ = nullptr;
  const void* context_ = nullptr;
  Index count_ = 0;
  std::fenv_t environment_{};
  alignas(64) std::atomic<int> seats_ = 0;  // helpers that the current call still has room for
  alignas(64) std::atomic<Index> next_task_ = 0;
  alignas(64) std::atomic<int> left_ = 0;
  std::atomic<int> raised_ = 0, sleepers_ = 0;
  std::mutex mutex_;
  std::condition_variable wake_;
};

// Never destroyed, because its threads never end. A forked child has none of them, so it starts afresh.
Pool& pool() {
  alignas(Pool) static char storage[sizeof(Pool)];
  static Pool* const instance = [] {
    pthread_atfork(nullptr, nullptr, [] { new (storage) Pool; });
    return new (storage) Pool;
  }();
  return *instance;
}

}  // namespace

void run_tasks(Index count, int threads, TaskFunction function, const void* context) {
  if (pool().try_run(count, threads, function, context)) return;
  for (Index task = 0; task < count; ++task) function(context, task);
}

}  // namespace gemmlab
