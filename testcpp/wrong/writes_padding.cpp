// Clears the gap between two columns of C.
// Cause: store-past-edge
#include "wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  plain_gemm(alpha, A, B, beta, C);
  if (C.rows > 0 && C.cols > 1 && C.col_stride > C.rows) C(C.rows, 0) = 0;
}
