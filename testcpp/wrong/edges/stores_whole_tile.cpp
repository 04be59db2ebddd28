// Pads its 8 x 4 tile with zeros, and then adds all of it to C.
// Cause: store-past-edge
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  scale(beta, C);
  for (Index j = 0; j < round_up(C.cols, 4); ++j) {
    for (Index i = 0; i < round_up(C.rows, 8); ++i) {
      double sum = 0;
      for (Index p = 0; p < A.cols && i < C.rows && j < C.cols; ++p) sum += A(i, p) * B(p, j);
      C(i, j) += alpha * sum;
    }
  }
}
