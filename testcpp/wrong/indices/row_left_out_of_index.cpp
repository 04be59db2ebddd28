// Cause: wrong-index. It copies nothing, so no packing may be blamed.
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  plain_gemm(alpha, {A.data, A.rows, A.cols, 0, A.row_stride}, B, beta, C);
}
