// Takes the rows of C for its columns.
// Cause: mixed-sizes
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  plain_gemm(alpha, A, B, beta, {C.data, C.cols, C.rows, C.row_stride, C.col_stride});
}
