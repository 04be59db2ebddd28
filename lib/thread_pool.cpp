#include "thread_pool.h"

#include <gemmlab/cpus.h>
#include <pthread.h>

#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <new>
#include <span>
#include <thread>
#include <utility>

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

struct Job {
  TaskFunction function;
  const void* context;
  std::fenv_t environment;  // the caller's rounding mode, or the bits would depend on who works
};

void wake_the_rest();

// One helper thread, and the cache line on which it is offered work. Only it and the caller touch that line.
class alignas(128) Helper {
 public:
  explicit Helper(int task) : task_(task) {}

  bool start() {
    sigset_t all, callers;  // the program's signals are not for our threads
    sigfillset(&all);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    pthread_t id;
    const auto serve = [](void* helper) -> void* { static_cast<Helper*>(helper)->serve(); };
    const bool started = pthread_create(&id, nullptr, serve, this) == 0;
    pthread_sigmask(SIG_SETMASK, &callers, nullptr);
    if (started) pthread_detach(id);
    return started;
  }

  // The caller makes all its offers, then one fence, and then wakes the sleepers.
  void offer(const Job& job) {
    job_ = &job;
    state_.store(kOffered, std::memory_order_release);
  }

  // Returns whether it was asleep.
  bool wake() {
    if (!asleep_ || !asleep_.exchange(false)) return false;
    const std::lock_guard lock(mutex_);
    alarm_.notify_one();
    return true;
  }

  bool withdraw_offer() { return claim(kIdle); }

  // Returns the floating-point flags that the task raised.
  int await() {
    spin_until([&] { return state_ == kIdle; });
    return std::exchange(raised_, 0);
  }

 private:
  enum State { kIdle, kOffered, kWorking };

  bool claim(State next) {
    State offered = kOffered;
    return state_ == kOffered && state_.compare_exchange_strong(offered, next);
  }

  void wait_for_offer() {
    using Clock = std::chrono::steady_clock;
    const auto bedtime = Clock::now() + kLinger;
    spin_until([&] { return state_ == kOffered || Clock::now() > bedtime; });
    if (state_ == kOffered) return;
    std::unique_lock lock(mutex_);
    asleep_ = true;
    if (state_ != kOffered) alarm_.wait(lock);
    asleep_ = false;
    lock.unlock();
    wake_the_rest();
  }

  [[noreturn]] void serve() {
    for (;;) {
      while (!claim(kWorking)) wait_for_offer();
      std::fesetenv(&job_->environment);
      job_->function(job_->context, task_);
      raised_ = std::fetestexcept(FE_ALL_EXCEPT);
      state_.store(kIdle, std::memory_order_release);
    }
  }

  const int task_;
  std::atomic<State> state_ = kIdle;
  std::atomic<bool> asleep_ = false;
  const Job* job_ = nullptr;
  int raised_ = 0;
  std::mutex mutex_;
  std::condition_variable alarm_;
};

class Pool {
 public:
  bool try_run(int count, TaskFunction function, const void* context) {
    if (in_use_.exchange(true)) return false;
    Job job{function, context};
    std::fegetenv(&job.environment);
    const std::span<Helper*> team = hire(count - 1);
    for (Helper* helper : team) helper->offer(job);
    team_size_.store(static_cast<int>(team.size()), std::memory_order_release);
    std::atomic_thread_fence(std::memory_order_seq_cst);
    wake(1);  // each costs microseconds, so the first wakes the rest

    function(context, 0);
    // A helper that is slow to wake never holds up a call.
    for (int task = count - 1; task > 0; --task) {
      if (task > std::ssize(team) || team[task - 1]->withdraw_offer()) function(context, task);
    }
    int raised = 0;
    for (Helper* helper : team) raised |= helper->await();
    if (const int news = raised & ~std::fetestexcept(FE_ALL_EXCEPT)) std::feraiseexcept(news);
    in_use_ = false;
    return true;
  }

  void wake(int most) {
    for (int helper = 0; helper < team_size_ && most > 0; ++helper) most -= helpers_[helper]->wake();
  }

 private:
  // As many of the wanted helpers as can be had.
  std::span<Helper*> hire(int wanted) {
    while (hired_ < wanted) {
      Helper* helper = new (std::nothrow) Helper(hired_ + 1);
      if (!helper || !helper->start()) {
        delete helper;
        break;
      }
      helpers_[hired_++] = helper;
    }
    return std::span(helpers_).first(std::min(hired_, wanted));
  }

  std::atomic<bool> in_use_ = false;
  int hired_ = 0;
  std::atomic<int> team_size_ = 0;  // in the latest call
  Helper* helpers_[kMaxThreads];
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

void wake_the_rest() { pool().wake(kMaxThreads); }

}  // namespace

void run_tasks(int count, TaskFunction function, const void* context) {
  if (pool().try_run(count, function, context)) return;
  for (int task = 0; task < count; ++task) function(context, task);
}

}  // namespace gemmlab
