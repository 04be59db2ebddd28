#include "thread_pool.h"

#include <gemmlab/cpus.h>
#include <pthread.h>

#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <new>
#include <span>
#include <thread>
#include <utility>

#include "affinity.h"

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
  int pieces;
  TaskFunction function;
  const void* context;
  int team_size;            // the tasks after the caller's that have a helper
  std::fenv_t environment;  // the caller's rounding mode, or the bits would depend on who works
};

// The pieces of one task that no thread has begun.
class Pile {
 public:
  void fill(const Job& job) { left_.store(job.pieces, std::memory_order_relaxed); }

  void work_off(const Job& job, int task) {
    for (int left = 0; left_ > 0 && (left = left_--) > 0;) job.function(job.context, task, job.pieces - left);
  }

 private:
  std::atomic<int> left_ = 0;
};

void wake_the_rest();
void help_the_others(const Job& job, int own_task);

// One helper thread, and the cache line on which it is offered work.
class alignas(128) Helper {
 public:
  explicit Helper(int task) : task_(task) {}

  bool start(const ProcessCpus& cpus) {
    sigset_t all, callers;  // the program's signals are not for our threads
    sigfillset(&all);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    pthread_t id;
    const auto serve = [](void* helper) -> void* { static_cast<Helper*>(helper)->serve(); };
    const bool started = pthread_create(&id, nullptr, serve, this) == 0;
    pthread_sigmask(SIG_SETMASK, &callers, nullptr);
    if (!started) return false;
    cpus.let_run_on_all(id);
    pthread_detach(id);
    return true;
  }

  // The caller makes all its offers, then one fence, and then wakes the sleepers.
  void offer(const Job& job) {
    job_ = &job;
    pile_.fill(job);
    state_.store(kOffered, std::memory_order_release);
  }

  // Returns whether it was asleep.
  bool wake() {
    if (!asleep_ || !asleep_.exchange(false)) return false;
    const std::lock_guard lock(mutex_);
    alarm_.notify_one();
    return true;
  }

  void work_off(const Job& job) { pile_.work_off(job, task_); }
  void withdraw_offer() { claim(kIdle); }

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
      work_off(*job_);
      if (job_->pieces > 1) help_the_others(*job_, task_);
      raised_ = std::fetestexcept(FE_ALL_EXCEPT);
      state_.store(kIdle, std::memory_order_release);
    }
  }

  const int task_;
  std::atomic<State> state_ = kIdle;
  std::atomic<bool> asleep_ = false;
  Pile pile_;
  const Job* job_ = nullptr;
  int raised_ = 0;
  std::mutex mutex_;
  std::condition_variable alarm_;
};

void run_alone(const Job& job, int first_task, int count) {
  for (int task = first_task; task < count; ++task) {
    for (int piece = 0; piece < job.pieces; ++piece) job.function(job.context, task, piece);
  }
}

class Pool {
 public:
  bool try_run(int count, Job job) {
    if (in_use_.exchange(true)) return false;
    std::fegetenv(&job.environment);
    const std::span<Helper*> team = hire(count - 1);
    job.team_size = static_cast<int>(team.size());
    callers_pile_.fill(job);
    for (Helper* helper : team) helper->offer(job);
    team_size_.store(job.team_size, std::memory_order_release);
    std::atomic_thread_fence(std::memory_order_seq_cst);
    wake(1);  // each costs microseconds, so the first wakes the rest

    callers_pile_.work_off(job, 0);
    run_alone(job, job.team_size + 1, count);
    help_the_others(job, 0);
    for (Helper* helper : team) helper->withdraw_offer();  // one that is slow to wake never holds up a call
    int raised = 0;
    for (Helper* helper : team) raised |= helper->await();
    if (const int news = raised & ~std::fetestexcept(FE_ALL_EXCEPT)) std::feraiseexcept(news);
    in_use_ = false;
    return true;
  }

  // Each starts with a different neighbour, so that they seldom meet.
  void help_the_others(const Job& job, int own_task) {
    for (int turn = 1; turn <= job.team_size; ++turn) {
      const int task = (own_task + turn) % (job.team_size + 1);
      task == 0 ? callers_pile_.work_off(job, 0) : helpers_[task - 1]->work_off(job);
    }
  }

  void wake(int most) {
    for (int helper = 0; helper < team_size_ && most > 0; ++helper) most -= helpers_[helper]->wake();
  }

 private:
  // As many of the wanted helpers as can be had.
  std::span<Helper*> hire(int wanted) {
    if (hired_ < wanted) {
      const ProcessCpus cpus;
      while (hired_ < wanted && hire_one(cpus)) ++hired_;
    }
    return std::span(helpers_).first(std::min(hired_, wanted));
  }

  // It does not use `new`, which throws inside even in its nothrow form: see has_spare_memory().
  bool hire_one(const ProcessCpus& cpus) {
    void* memory = std::aligned_alloc(alignof(Helper), sizeof(Helper));
    if (!memory) return false;
    helpers_[hired_] = new (memory) Helper(hired_ + 1);
    if (helpers_[hired_]->start(cpus)) return true;
    helpers_[hired_]->~Helper();
    std::free(memory);
    return false;
  }

  std::atomic<bool> in_use_ = false;
  int hired_ = 0;
  std::atomic<int> team_size_ = 0;  // in the latest call
  alignas(128) Pile callers_pile_;
  alignas(128) Helper* helpers_[kMaxThreads] = {};
};

// It has no destructor, because its threads never end.
constinit Pool pool;

// A forked child has none of the threads, so it starts afresh. This is set up as the library is loaded.
const bool kForkIsHandled = pthread_atfork(nullptr, nullptr, [] { new (&pool) Pool; }) == 0;

void wake_the_rest() { pool.wake(kMaxThreads); }
void help_the_others(const Job& job, int own_task) { pool.help_the_others(job, own_task); }

}  // namespace

void run_tasks(int count, int pieces, TaskFunction function, const void* context) {
  const Job job{pieces, function, context};
  if (count == 1 || !kForkIsHandled || !pool.try_run(count, job)) run_alone(job, 0, count);
}

}  // namespace gemmlab
