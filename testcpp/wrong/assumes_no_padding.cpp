// Uses the number of rows as the leading dimension.
// Cause: leading-dimension
#include "wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  if (A.row_stride == 1) A.col_stride = A.rows;
  plain_gemm(alpha, A, B, beta, C);
}
