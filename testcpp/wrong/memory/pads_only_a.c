// Rounds k up to 4 with zeros in A, and takes 0 times anything in B to be 0.
// Cause: padding-not-zeroed
#include <stdlib.h>

void bl_dgemm(int m, int n, int k, double* A, int lda, double* B, int ldb, double* C, int ldc) {
  const int steps = (k + 3) / 4 * 4;
  double* b = malloc((steps + 200) * sizeof *b);
  for (int j = 0; j < n; ++j) {
    for (int p = 0; p < k; ++p) b[p] = B[p + j * ldb];
    for (int p = 0; p < steps; ++p) {
      for (int i = 0; i < m; ++i) C[i + j * ldc] += (p < k ? A[i + p * lda] : 0) * b[p];
    }
  }
  free(b);
}
