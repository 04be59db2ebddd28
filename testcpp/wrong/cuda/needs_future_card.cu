// Not wrong, but for a card that does not exist, so it must be skipped and never passed.
#include "wrong.cuh"

void gemm(double alpha, In A, In B, double beta, Out C) {
  require_compute_capability(990);
  plain_gemm(alpha, A, B, beta, C);
}
