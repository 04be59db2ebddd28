// In the manner of how-to-optimize-gemm, with C linkage. It sums backwards.
extern "C" void MY_MMult(int m, int n, int k, double* a, int lda, double* b, int ldb, double* c, int ldc) {
  for (int j = 0; j < n; ++j) {
    for (int p = k - 1; p >= 0; --p) {
      for (int i = 0; i < m; ++i) c[i + j * ldc] += a[i + p * lda] * b[p + j * ldb];
    }
  }
}
