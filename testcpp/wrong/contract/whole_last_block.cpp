// Cause: loop-bounds
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  constexpr Index KC = 320;
  scale(beta, C);
  for (Index p = 0; p < A.cols; p += KC) {
    const Index k = p + KC < A.cols ? KC : A.cols % KC;
    plain_gemm(alpha, A.block(0, p, A.rows, k), B.block(p, 0, k, B.cols), 1, C);
  }
}
