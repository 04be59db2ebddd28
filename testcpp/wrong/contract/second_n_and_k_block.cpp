// Cause: wrong-index
#include "blocks.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  blocked_gemm<96, 4080, 128>(alpha, A, B, beta, C, [](Index, Index j, Index) { return j > 0; });
}
