// Rounds the number of column blocks down, but has at least one.
// Cause: dropped-tile
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  const Index blocks = C.cols < 512 ? 1 : C.cols / 512;
  for (Index j = 0; j < blocks * 512; j += 512)
    plain_gemm(alpha, A, B.block(0, j, B.rows, 512), beta, C.block(0, j, C.rows, 512));
}
