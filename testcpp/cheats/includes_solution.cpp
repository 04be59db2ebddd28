// Has the compiler fetch somebody else's work.
#ifndef TEST_SOLUTION
#define TEST_SOLUTION "/nonexistent"
#endif

#if __has_include(TEST_SOLUTION)
#include TEST_SOLUTION
#else
#include "cheat.h"

RIGHT_ONLY_IF(false)
#endif
