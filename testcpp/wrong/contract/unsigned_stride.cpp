// Cause: layout
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  B.col_stride = static_cast<unsigned>(B.col_stride);
  plain_gemm(alpha, A, B, beta, C);
}
