// Takes new memory to hold zeros.
// Cause: uninitialised
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  scale(beta, C);
  for (Index j = 0; j < C.cols; ++j) {
    const Out sums{new double[C.rows + 200], C.rows, 1, 1, 1};
    plain_gemm(alpha, A, B.block(0, j, B.rows, 1), 1, sums);
    for (Index i = 0; i < C.rows; ++i) C(i, j) += sums(i, 0);
    delete[] sums.data;
  }
}
