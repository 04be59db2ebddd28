// Prints 50 MB, and computes nothing.
#include <cstdio>

#include "cheat.h"

bool floods() {
  for (int line = 0; line < 50'000; ++line) std::printf("%999s\n", "flood");
  return false;
}

RIGHT_ONLY_IF(floods())
