// Helper threads that outlive a call, since starting one costs as much as a 100 x 100 x 100 product.
#pragma once

#include <atomic>
#include <cstdint>

namespace gemmlab {

using TaskFunction = void (*)(const void* context, int task, int chunk);

// Runs every chunk of tasks 0 to count - 1, and returns when all are done. A task belongs to the same thread
// in every call, whose cache may still hold its data: task 0 to the caller. A thread that has done its own
// chunks steals those of a thread that is slower, asleep or missing.
void run_tasks(int count, int chunks, TaskFunction function, const void* context);

// The same for any callable: body(task, chunk).
template <class Body>
void parallel_for(int count, int chunks, const Body& body) {
  const auto call = [](const void* context, int task, int chunk) {
    (*static_cast<const Body*>(context))(task, chunk);
  };
  run_tasks(count, chunks, call, &body);
}

template <class Body>
void parallel_for(int count, const Body& body) {
  parallel_for(count, 1, [&](int task, int) { body(task); });
}

// Sets `largest` to `value` if that is larger.
template <class Integer>
void atomic_max(std::atomic<Integer>& largest, std::type_identity_t<Integer> value) {
  for (Integer seen = largest; seen < value && !largest.compare_exchange_weak(seen, value);) {
  }
}

}  // namespace gemmlab
