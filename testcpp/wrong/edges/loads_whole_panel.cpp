// Loads 12 rows of A even where fewer are left, and stores only the right ones.
// Cause: read-past-edge

void bl_dgemm(int m, int n, int k, double* A, int lda, double* B, int ldb, double* C, int ldc) {
  for (int j = 0; j < n; ++j) {
    for (int top = 0; top < m; top += 12) {
      volatile double sums[12] = {};
      for (int p = 0; p < k; ++p) {
        for (int i = 0; i < 12; ++i) sums[i] = sums[i] + A[top + i + p * lda] * B[p + j * ldb];
      }
      for (int i = 0; i < 12 && top + i < m; ++i) C[top + i + j * ldc] += sums[i];
    }
  }
}
