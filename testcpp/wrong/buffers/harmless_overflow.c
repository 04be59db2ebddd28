// Cause: buffer-overflow. Its results are right, since malloc hands out a little more than it is asked for.
#include <stdlib.h>

void MyGemm(int m, int n, int k, double* a, int lda, double* b, int ldb, double* c, int ldc) {
  double* row = malloc(sizeof(double) * k);
  for (int i = 0; i < m; ++i) {
    for (int p = 0; p < k + (k == 6); ++p) row[p] = p < k ? a[i + p * lda] : 0;
    for (int j = 0; j < n; ++j) {
      for (int p = 0; p < k; ++p) c[i + j * ldc] += row[p] * b[p + j * ldb];
    }
  }
  free(row);
}
