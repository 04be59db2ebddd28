// Steps through C by lda, which shows only when the two differ.
// Cause: leading-dimension

void MY_MMult(int m, int n, int k, double* a, int lda, double* b, int ldb, double* c, int) {
  for (int i = 0; i < m; ++i) {
    for (int j = 0; j < n; ++j) {
      for (int p = 0; p < k; ++p) c[i + j * lda] += a[i + p * lda] * b[p + j * ldb];
    }
  }
}
