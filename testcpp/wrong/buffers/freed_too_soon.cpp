// Cause: buffer-lifetime
#include <cstdlib>

#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  double* volatile column = static_cast<double*>(std::calloc(B.rows + 1, sizeof(double)));
  for (Index j = 0; j < C.cols; ++j) {
    for (Index p = 0; p < B.rows; ++p) column[p] = B(p, j);
    plain_gemm(alpha, A, {column, B.rows, 1, 1, 1}, beta, C.block(0, j, C.rows, 1));
    std::free(column);
  }
}
