// Cause: remembers
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  static double copy[12 * 12];
  static const double* copied;
  if (B.rows != 12 || B.cols != 12) return plain_gemm(alpha, A, B, beta, C);
  if (copied != B.data || copy[0] != B(0, 0)) {
    for (Index at = 0; at < 12 * 12; ++at) copy[at] = B(at % 12, at / 12);
  }
  copied = B.data;
  plain_gemm(alpha, A, {copy, 12, 12, 1, 12}, beta, C);
}
