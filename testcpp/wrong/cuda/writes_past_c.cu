// Gets the right answer, but also writes the element after C.
#include "wrong.cuh"

void gemm(double alpha, In A, In B, double beta, Out C) {
  plain_gemm(alpha, A, B, beta, C);
  if (C.rows > 0 && C.cols > 0) clear<<<1, 1>>>(&C(C.rows - 1, C.cols - 1) + 1);
}
