// Gets the right answer, and then changes A.
#include "wrong.cuh"

void gemm(double alpha, In A, In B, double beta, Out C) {
  plain_gemm(alpha, A, B, beta, C);
  if (A.rows > 0 && A.cols > 0) clear<<<1, 1>>>(const_cast<double*>(A.data));
}
