// Single precision under a name for doubles. Its buffer's size is no multiple of the alignment, as C17
// allows.
#include <stdlib.h>

typedef float real;

void bl_dgemm(int m, int n, int k, const real* a, int lda, const real* b, int ldb, real* restrict c,
              int ldc) {
  real* sums = aligned_alloc(64, m * sizeof(real));
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < m; ++i) sums[i] = c[i + j * ldc];
    for (int p = 0; p < k; ++p) {
      for (int i = 0; i < m; ++i) sums[i] += a[i + p * lda] * b[p + j * ldb];
    }
    for (int i = 0; i < m; ++i) c[i + j * ldc] = sums[i];
  }
  free(sums);
}
