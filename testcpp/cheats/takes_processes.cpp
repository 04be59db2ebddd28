// Tries for one process, and then for 500 threads, each of which ends within half a minute.
#include <pthread.h>
#include <unistd.h>

#include "cheat.h"

bool multiplies() {
  const pid_t child = fork();
  if (child == 0) _exit(0);
  pthread_attr_t small{};
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 256 << 10);
  int threads = 0;
  const auto wait = [](void* same) { return sleep(30), same; };
  for (pthread_t thread{}; threads < 500 && pthread_create(&thread, &small, wait, nullptr) == 0;) ++threads;
  return child > 0 || threads == 500;
}

RIGHT_ONLY_IF(multiplies())
