// Cause: race. At -O3 the counter stays in a register, which hides it.
void bl_dgemm(int m, int n, int k, double* a, int lda, double* b, int ldb, double* c, int ldc) {
  int p;
#pragma omp parallel for
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < m; ++i) {
      for (p = 0; p < k; ++p) c[i + j * ldc] += a[i + p * lda] * b[p + j * ldb];
    }
  }
}
