// Writes = for +=.
// Cause: overwrites-c
#include "wrong.h"

void gemm(double alpha, In A, In B, double, Out C) { plain_gemm(alpha, A, B, 0, C); }
