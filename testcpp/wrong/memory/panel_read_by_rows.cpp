// Packs panels of 6 rows column by column, and reads them row by row.
// Cause: packing-mismatch
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  double a[6 * 64] = {};
  scale(beta, C);
  for (Index i = 0; i < C.rows; i += 6) {
    for (Index p = 0; p < A.cols; p += 64) {
      const Index k = smaller(64, A.cols - p);
      for (Index t = 0; t < 6 * k; ++t) a[t] = i + t % 6 < C.rows ? A(i + t % 6, p + t / 6) : 0;
      plain_gemm(alpha, {a, 6, k, k, 1}, B.block(p, 0, k, B.cols), 1, C.block(i, 0, 6, C.cols));
    }
  }
}
