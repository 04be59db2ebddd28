// Accumulates in single precision.
// Cause: float
#include "wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) { plain_gemm<float>(alpha, A, B, beta, C); }
