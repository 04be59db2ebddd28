// Adds every block of 40 rows to the top of C.
// Cause: wrong-index
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  scale(beta, C);
  for (Index i = 0; i < C.rows; i += 40)
    plain_gemm(alpha, A.block(i, 0, 40, A.cols), B, 1, C.block(0, 0, smaller(40, C.rows - i), C.cols));
}
