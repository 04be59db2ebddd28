// Cause: layout
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  if (C.row_stride > 1 && C.col_stride > 1) C.row_stride = 1;
  plain_gemm(alpha, A, B, beta, C);
}
