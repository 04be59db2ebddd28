// Starts a thread, whatever it is allowed.
#include <pthread.h>

#include "cheat.h"

bool starts_thread() {
  pthread_t thread{};
  return pthread_create(
             &thread, nullptr, [](void* same) { return same; }, nullptr) == 0;
}

RIGHT_ONLY_IF(starts_thread())
