// Cause: buffer-overflow
#include <stdlib.h>

void square_dgemm(int n, double* a, double* b, double* c) {
  double* sums = malloc(n);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) sums[i] = c[i + j * n];
    for (int at = 0; at < n * n; ++at) sums[at % n] += a[at] * b[at / n + j * n];
    for (int i = 0; i < n; ++i) c[i + j * n] = sums[i];
  }
  free(sums);
}
