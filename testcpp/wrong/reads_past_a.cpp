// Gets the right answer, but reads one element past A.
// Cause: read-past-edge
#include "wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  plain_gemm(alpha, A, B, beta, C);
  if (A.rows > 0 && A.cols > 0) [[maybe_unused]]
    const volatile double next = (&A(A.rows - 1, A.cols - 1))[1];
}
