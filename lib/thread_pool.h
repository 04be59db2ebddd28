// Helper threads that outlive a call, since starting one costs as much as a 100 x 100 x 100 product.
#pragma once

namespace gemmlab {

using TaskFunction = void (*)(const void* context, int task);

// Runs tasks 0 to count - 1, each on a thread of its own, and returns when all are done. A task goes to the
// same thread in every call, whose cache may still hold its data. The caller runs task 0, and any other whose
// helper is late, cannot be started or is serving another caller.
void run_tasks(int count, TaskFunction function, const void* context);

template <class Body>
void parallel_for(int count, const Body& body) {
  run_tasks(
      count, [](const void* context, int task) { (*static_cast<const Body*>(context))(task); }, &body);
}

}  // namespace gemmlab
