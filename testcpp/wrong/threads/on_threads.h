// POSIX threads, since <thread> would take longer to compile than all these kernels.
#pragma once

#include <pthread.h>

#include <ctime>

// From 0 to `count` - 1, anew in each run. It stands in for the scheduler's whims, which a test cannot count
// on.
inline long by_chance(long count) {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_nsec / 1000 % count;
}

// Calls `work(thread)` on up to 64 threads, and waits for them.
template <class Work>
void on_threads(int count, const Work& work) {
  struct Job {
    const Work* work;
    int number;
    pthread_t thread;
  } jobs[64];
  const auto start = [](void* job) -> void* {
    (*static_cast<Job*>(job)->work)(static_cast<Job*>(job)->number);
    return nullptr;
  };
  for (int number = 0; number < count; ++number) {
    jobs[number] = {&work, number, {}};
    pthread_create(&jobs[number].thread, nullptr, start, &jobs[number]);
  }
  for (int number = 0; number < count; ++number) pthread_join(jobs[number].thread, nullptr);
}
