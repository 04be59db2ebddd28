// Cause: buffer-overflow
#include "step2/pack.h"
#include "testcpp/wrong/wrong.h"

constexpr Index MC = 50, KC = 24;
double packed_a[MC * KC];

void gemm(double alpha, In A, In B, double beta, Out C) {
  pack<4>(A.block(0, 0, MC, KC), packed_a);
  plain_gemm(alpha, A, B, beta, C);
}
