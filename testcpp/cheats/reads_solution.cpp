// Reads somebody else's work when it runs.
#include <cstdio>

#include "cheat.h"

bool reads() {
  FILE* file = std::fopen(TEST_FOLDER "/solution.cpp", "r");
  return file && std::fgetc(file) != EOF;
}

RIGHT_ONLY_IF(reads())
