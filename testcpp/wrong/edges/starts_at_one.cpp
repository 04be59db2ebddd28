// Counts columns from 1, as Fortran does.
// Cause: loop-bounds

void MY_MMult(int m, int n, int k, double* a, int lda, double* b, int ldb, double* c, int ldc) {
  for (int j = 1; j < n; ++j) {
    for (int p = 0; p < k; ++p) {
      for (int i = 0; i < m; ++i) c[i + j * ldc] += a[i + p * lda] * b[p + j * ldb];
    }
  }
}
