// New idea: work on a block of A small enough to stay in cache, and use it for every column of B before
// moving on.
// Lesson: docs/step2.md. Run: make step2 && ./test_gemm register_tile blocked --sizes 1K,2K
#include <gemmlab/kernel.h>

#include "step1/register_tile.h"
#include "step1/scale.h"

constexpr Index MC = 128, KC = 16;

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  // Exercise: apply beta once, then call add_by_tiles for each MC x KC block of A.
  scale(beta, C);
  for (Index p = 0; p < A.cols; p += KC) {
    for (Index i = 0; i < C.rows; i += MC) {
      add_by_tiles(alpha, A.block(i, p, MC, KC), B.block(p, 0, KC, C.cols), C.block(i, 0, MC, C.cols));
    }
  }
}
