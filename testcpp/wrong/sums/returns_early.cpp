// Returns at once if there is nothing to add, without scaling C.
// Cause: beta
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  if (alpha != 0 && A.cols > 0) plain_gemm(alpha, A, B, beta, C);
}
