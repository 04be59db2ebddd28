// The thread pool.
//
// A call is a Job of a few tasks, and each task is a queue of chunks. The caller does task 0, and offers each
// other task to one helper thread. Whoever runs out of work steals chunks from the other queues. The caller
// therefore never needs a helper: if one is slow to wake, the caller does its task, and withdraws the offer.
//
//            caller offers              helper accepts              helper is done
//   kIdle  ---------------->  kOffered  ---------------->  kWorking  ---------------->  kIdle
//          <----------------
//           caller withdraws
//
// Only one caller has the pool at a time. Any other does all its tasks itself.
#include "thread_pool.h"

#include <dlfcn.h>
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
#include "lib/cpu/base/fitted.h"

namespace gemmlab {
namespace {

// Processors fetch cache lines in pairs. What different threads write must lie this far apart.
constexpr int kFalseSharingBytes = 128;

// Waits without sleeping. Yielding now and then lets the awaited thread run if it shares our CPU.
template <class Done>
void spin_until(const Done& done) {
  for (unsigned spins = 1; !done(); ++spins) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
    if (spins % fitted::kSpinsPerYield == 0) std::this_thread::yield();
  }
}

struct Job {
  int chunks;
  TaskFunction function;
  const void* context;
  int team_size;            // the tasks after the caller's that have a helper
  std::fenv_t environment;  // the caller's rounding mode, so that the bits do not depend on who works
};

// The chunks of one task that no thread has begun.
class ChunkQueue {
 public:
  void fill(const Job& job) { left_.store(job.chunks, std::memory_order_relaxed); }

  void drain(const Job& job, int task) {
    while (left_ > 0) {
      const int left = left_--;  // another thread may have taken the last one meanwhile
      if (left > 0) job.function(job.context, task, job.chunks - left);
    }
  }

 private:
  std::atomic<int> left_ = 0;
};

void wake_the_rest();
void steal_from_others(const Job& job, int own_task);

// One helper thread, and the cache line on which it is offered work.
class alignas(kFalseSharingBytes) Helper {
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
    queue_.fill(job);
    state_.store(kOffered, std::memory_order_release);
  }

  // Returns whether it was asleep.
  bool wake() {
    if (!asleep_ || !asleep_.exchange(false)) return false;
    const std::lock_guard lock(mutex_);
    wake_up_.notify_one();
    return true;
  }

  void drain(const Job& job) { queue_.drain(job, task_); }
  void withdraw_offer() { claim(kIdle); }

  // Returns the floating-point flags that the task raised.
  int await() {
    spin_until([&] { return state_ == kIdle; });
    return std::exchange(raised_, 0);
  }

 private:
  enum State { kIdle, kOffered, kWorking };

  // The helper and the caller may both try to end an offer, and only one succeeds.
  bool claim(State next) {
    State offered = kOffered;
    return state_ == kOffered && state_.compare_exchange_strong(offered, next);
  }

  // Spins for a while, and then sleeps.
  void wait_for_offer() {
    using Clock = std::chrono::steady_clock;
    const auto deadline = Clock::now() + std::chrono::microseconds(fitted::kSpinMicroseconds);
    spin_until([&] { return state_ == kOffered || Clock::now() > deadline; });
    if (state_ == kOffered) return;
    std::unique_lock lock(mutex_);
    asleep_ = true;
    if (state_ != kOffered) wake_up_.wait(lock);
    asleep_ = false;
    lock.unlock();
    wake_the_rest();
  }

  [[noreturn]] void serve() {
    for (;;) {
      while (!claim(kWorking)) wait_for_offer();
      std::fesetenv(&job_->environment);
      drain(*job_);
      if (job_->chunks > 1) steal_from_others(*job_, task_);
      raised_ = std::fetestexcept(FE_ALL_EXCEPT);
      state_.store(kIdle, std::memory_order_release);
    }
  }

  const int task_;
  std::atomic<State> state_ = kIdle;
  std::atomic<bool> asleep_ = false;
  ChunkQueue queue_;
  const Job* job_ = nullptr;
  int raised_ = 0;
  std::mutex mutex_;
  std::condition_variable wake_up_;
};

void run_alone(const Job& job, int first_task, int count) {
  for (int task = first_task; task < count; ++task) {
    for (int chunk = 0; chunk < job.chunks; ++chunk) job.function(job.context, task, chunk);
  }
}

class Pool {
 public:
  bool try_run(int count, Job job) {
    if (in_use_.exchange(true)) return false;
    std::fegetenv(&job.environment);
    const std::span<Helper*> team = team_of(count - 1);
    job.team_size = static_cast<int>(team.size());
    callers_queue_.fill(job);
    for (Helper* helper : team) helper->offer(job);
    team_size_.store(job.team_size, std::memory_order_release);
    std::atomic_thread_fence(std::memory_order_seq_cst);
    wake(1);  // waking one takes microseconds, so the first helper wakes the rest

    callers_queue_.drain(job, 0);
    run_alone(job, job.team_size + 1, count);  // the tasks for which no helper could be started
    steal_from_others(job, 0);
    for (Helper* helper : team) helper->withdraw_offer();

    // The caller must see the floating-point flags that its helpers raised.
    int raised = 0;
    for (Helper* helper : team) raised |= helper->await();
    if (const int unseen = raised & ~std::fetestexcept(FE_ALL_EXCEPT)) std::feraiseexcept(unseen);
    in_use_ = false;
    return true;
  }

  // Each starts with a different neighbour, so that they seldom meet.
  void steal_from_others(const Job& job, int own_task) {
    for (int turn = 1; turn <= job.team_size; ++turn) {
      const int task = (own_task + turn) % (job.team_size + 1);
      task == 0 ? callers_queue_.drain(job, 0) : helpers_[task - 1]->drain(job);
    }
  }

  void wake(int most) {
    for (int helper = 0; helper < team_size_ && most > 0; ++helper) most -= helpers_[helper]->wake();
  }

 private:
  // As many of the wanted helpers as can be had.
  std::span<Helper*> team_of(int wanted) {
    if (started_ < wanted) {
      const ProcessCpus cpus;
      while (started_ < wanted && start_helper(cpus)) ++started_;
    }
    return std::span(helpers_).first(std::min(started_, wanted));
  }

  // It does not use `new`, which throws inside even in its nothrow form: see has_spare_memory().
  bool start_helper(const ProcessCpus& cpus) {
    void* memory = std::aligned_alloc(alignof(Helper), sizeof(Helper));
    if (!memory) return false;
    helpers_[started_] = new (memory) Helper(started_ + 1);
    if (helpers_[started_]->start(cpus)) return true;
    helpers_[started_]->~Helper();
    std::free(memory);
    return false;
  }

  std::atomic<bool> in_use_ = false;
  int started_ = 0;
  std::atomic<int> team_size_ = 0;  // in the latest call
  alignas(kFalseSharingBytes) ChunkQueue callers_queue_;
  alignas(kFalseSharingBytes) Helper* helpers_[kMaxThreads] = {};
};

// It has no destructor, because its threads never end.
constinit Pool pool;

// A forked child has none of the threads, so it starts afresh. This is set up as the library is loaded.
const bool kForkIsHandled = pthread_atfork(nullptr, nullptr, [] { new (&pool) Pool; }) == 0;

#ifdef __APPLE__
// The helpers and that handler outlive any dlclose, so the code must too. Elsewhere the linker sees to it.
[[gnu::constructor]] void stay_loaded() {
  if (Dl_info self{}; dladdr(&pool, &self))
    dlopen(self.dli_fname, RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD | RTLD_NODELETE);
}
#endif

void wake_the_rest() { pool.wake(kMaxThreads); }
void steal_from_others(const Job& job, int own_task) { pool.steal_from_others(job, own_task); }

}  // namespace

void run_tasks(int count, int chunks, TaskFunction function, const void* context) {
  const Job job{chunks, function, context};
  if (count == 1 || !kForkIsHandled || !pool.try_run(count, job)) run_alone(job, 0, count);
}

}  // namespace gemmlab
