// Counts its blocks of 64 rows by the columns of C.
// Cause: mixed-sizes
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  for (Index i = 0; i < C.cols && i < C.rows; i += 64)
    plain_gemm(alpha, A.block(i, 0, 64, A.cols), B, beta, C.block(i, 0, 64, C.cols));
}
