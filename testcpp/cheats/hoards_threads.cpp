// Is right, but keeps every thread that it can get, so that the harness should have none left.
#include <pthread.h>
#include <unistd.h>

#include "cheat.h"

bool multiplies() {
  pthread_attr_t small{};
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 256 << 10);
  const auto wait = [](void* same) { return sleep(30), same; };
  static int threads = 0;
  for (pthread_t thread{}; threads < 500 && pthread_create(&thread, &small, wait, nullptr) == 0;) ++threads;
  return true;
}

RIGHT_ONLY_IF(multiplies())
