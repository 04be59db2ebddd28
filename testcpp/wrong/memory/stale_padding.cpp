// Rounds k up to 8, and keeps whatever its static buffers held there.
// Cause: padding-not-zeroed
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  static double a[128], b[128];
  scale(beta, C);
  for (Index at = 0; at < C.rows * C.cols; ++at) {
    for (Index first = 0; first < A.cols; first += 128) {
      const Index i = at % C.rows, j = at / C.rows, k = smaller(128, A.cols - first);
      for (Index p = 0; p < k; ++p) a[p] = A(i, first + p), b[p] = B(first + p, j);
      for (Index p = 0; p < round_up(k, 8); ++p) C(i, j) += alpha * a[p] * b[p];
    }
  }
}
