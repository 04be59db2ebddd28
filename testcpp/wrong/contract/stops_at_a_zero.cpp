// Cause: special-values
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  scale(beta, C);
  for (Index j = 0; j < C.cols; ++j) {
    for (Index p = 0; p < A.cols && B(p, j) != 0; ++p) {
      for (Index i = 0; i < C.rows; ++i) C(i, j) += alpha * A(i, p) * B(p, j);
    }
  }
}
