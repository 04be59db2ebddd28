// Fills its 4 x 4 tile by rows and stores it by columns.
// Cause: transposed
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  scale(beta, C);
  for (Index j = 0; j < C.cols; j += 4) {
    for (Index i = 0; i < C.rows; i += 4) {
      double sums[4][4] = {};
      const Out tile = C.block(i, j, 4, 4);
      plain_gemm(alpha, A.block(i, 0, 4, A.cols), B.block(0, j, B.rows, 4), 0,
                 {sums[0], tile.rows, tile.cols, 4, 1});
      for (Index t = 0; t < tile.rows * tile.cols; ++t)
        tile(t % tile.rows, t / tile.rows) += sums[t / tile.rows][t % tile.rows];
    }
  }
}
