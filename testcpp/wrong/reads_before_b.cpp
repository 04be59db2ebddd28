// Gets the right answer, but reads the element before B.
// Cause: read-past-edge
#include "wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  plain_gemm(alpha, A, B, beta, C);
  if (B.rows > 0 && B.cols > 0) [[maybe_unused]]
    const volatile double previous = B.data[-1];
}
