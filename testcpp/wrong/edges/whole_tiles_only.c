// Computes 6 x 8 tiles and nothing else.
// Cause: dropped-tile

void bl_dgemm(int m, int n, int k, double* A, int lda, double* B, int ldb, double* C, int ldc) {
  for (int j = 0; j + 8 <= n; j += 8) {
    for (int i = 0; i + 6 <= m; i += 6) {
      for (int p = 0; p < k; ++p) {
        for (int t = 0; t < 48; ++t)
          C[i + t % 6 + (j + t / 6) * ldc] += A[i + t % 6 + p * lda] * B[p + (j + t / 6) * ldb];
      }
    }
  }
}
