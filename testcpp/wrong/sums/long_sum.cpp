// Cause: integer
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) { plain_gemm<long>(alpha, A, B, beta, C); }
