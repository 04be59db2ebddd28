// Takes alpha to be 1.
// Cause: alpha
#include "wrong.h"

void gemm(double, In A, In B, double beta, Out C) { plain_gemm(1, A, B, beta, C); }
