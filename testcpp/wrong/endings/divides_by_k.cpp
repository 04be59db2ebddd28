// Cause: division-by-zero. Only x86 traps on that.
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  const volatile Index rows_that_fit = 100'000 / A.cols;
  if (rows_that_fit > 0) plain_gemm(alpha, A, B, beta, C);
}
