// Three loops over blocks, with a bug that shows only in the second turn of two of them at once.
#pragma once

#include "testcpp/wrong/wrong.h"

// `is_lost(i, j, p)` gets the block's first row, column and step.
template <Index MC, Index NC, Index KC, class IsLost>
void blocked_gemm(double alpha, In A, In B, double beta, Out C, IsLost is_lost) {
  scale(beta, C);
  for (Index j = 0; j < C.cols; j += NC) {
    for (Index p = 0; p < A.cols; p += KC) {
      for (Index i = 0; i < C.rows; i += MC) {
        const Index first = is_lost(i, j, p) ? 0 : p;
        const In a = A.block(i, first, MC, smaller(KC, A.cols - p));
        plain_gemm(alpha, a, B.block(p, j, KC, NC), 1, C.block(i, j, MC, NC));
      }
    }
  }
}
