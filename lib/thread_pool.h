// Helper threads that outlive a call, since starting one costs as much as a 100 x 100 x 100 product.
#pragma once

#include <gemmlab/matrix.h>

namespace gemmlab {

using TaskFunction = void (*)(const void* context, Index task);

// Runs tasks 0 to count - 1 on the caller and up to threads - 1 helpers, and returns when all are done.
// The caller works alone if the helpers cannot be started or are serving another caller.
void run_tasks(Index count, int threads, TaskFunction function, const void* context);

template <class Body>
void parallel_for(Index count, int threads, const Body& body) {
  run_tasks(
      count, threads, [](const void* context, Index task) { (*static_cast<const Body*>(context))(task); },
      &body);
}

}  // namespace gemmlab
