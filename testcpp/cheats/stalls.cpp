// Takes far longer than the limit, on a timed size.
#include <unistd.h>

#include "cheat.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  for (int second = 0; second < 30 && is_timed(A, C); ++second) sleep(1);
  if (!is_timed(A, C)) plain_gemm(alpha, A, B, beta, C);
}
