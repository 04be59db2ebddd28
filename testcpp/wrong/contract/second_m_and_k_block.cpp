// Cause: wrong-index
#include "blocks.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  blocked_gemm<1024, 4096, 384>(alpha, A, B, beta, C, [](Index i, Index, Index) { return i > 0; });
}
