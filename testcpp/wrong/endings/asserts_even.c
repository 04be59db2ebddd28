// Cause: assert
#include <assert.h>

void square_dgemm(int n, double* a, double* b, double* c) {
  assert(n % 2 == 0);
  for (int at = 0; at < n * n; ++at) {
    for (int i = 0; i < n; ++i) c[i + at / n * n] += a[i + at % n * n] * b[at];
  }
}
