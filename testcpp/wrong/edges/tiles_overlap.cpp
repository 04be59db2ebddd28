// Moves the last tile up so that it fits, and so adds to some rows twice.
// Cause: computed-twice
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  scale(beta, C);
  for (Index i = 0; i < C.rows; i += 6) {
    const Index top = C.rows < 6 ? 0 : smaller(i, C.rows - 6);
    plain_gemm(alpha, A.block(top, 0, 6, A.cols), B, 1, C.block(top, 0, 6, C.cols));
  }
}
