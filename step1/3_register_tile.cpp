// New idea: compute a 4 x 3 tile of C at once, so that every number loaded is used three or four times.
// The work is in register_tile.h, because the next rung builds on it.
// Lesson: docs/step1.md. Run: make step1 && ./test_gemm loop_order register_tile
#include "register_tile.h"

#include "scale.h"

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  scale(beta, C);
  add_by_tiles(alpha, A, B, C);
}
