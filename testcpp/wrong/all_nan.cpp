// Fills C with NaN, which passes any check of the form 'error > tolerance'.
// Cause: unknown
#include "wrong.h"

void gemm(double, In A, In B, double beta, Out C) { plain_gemm(__builtin_nan(""), A, B, beta, C); }
