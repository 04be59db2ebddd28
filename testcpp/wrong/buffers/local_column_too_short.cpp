// Cause: buffer-overflow
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  for (Index j = 0; j < C.cols; ++j) {
    double column[32];
    double* next = column;
    for (Index p = 0; p < B.rows; ++p) *next++ = B(p, j);
    plain_gemm(alpha, A, {column, B.rows, 1, 1, 1}, beta, C.block(0, j, C.rows, 1));
  }
}
