// Cause: float
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) { plain_gemm(alpha, A, B, float(beta), C); }
