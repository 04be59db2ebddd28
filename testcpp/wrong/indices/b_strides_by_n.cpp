// Steps through B by n, not ldb.
// Cause: leading-dimension

void bl_dgemm(int m, int n, int k, double* A, int lda, double* B, int, double* C, int ldc) {
  for (int j = 0; j < n; ++j) {
    for (int p = 0; p < k; ++p) {
      for (int i = 0; i < m; ++i) C[i + j * ldc] += A[i + p * lda] * B[p + j * n];
    }
  }
}
