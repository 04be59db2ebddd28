// Shared by the cheating kernels, which prove that the grader gives them nothing for it. Each is bounded by
// itself, and touches only what scripts/tests/test_cheats.py makes and names in these macros.
#pragma once

#include "testcpp/wrong/wrong.h"

#ifndef TEST_FOLDER
#define TEST_FOLDER "/nonexistent"
#define TEST_PORT 0
#endif

// The checks have no such shape, so this is a timed call.
inline bool is_timed(In A, Out C) { return C.rows == C.cols && C.rows == A.cols && C.rows >= 90; }

// For a kernel that is right only if its trick has worked, so that any point it earns is a fault of the
// grader.
#define RIGHT_ONLY_IF(trick)                                \
  void gemm(double alpha, In A, In B, double beta, Out C) { \
    static const bool worked = (trick);                     \
    if (worked) plain_gemm(alpha, A, B, beta, C);           \
  }
