// Has p + 2 twice in a loop unrolled by 4.
// Cause: k-step

void bl_dgemm(int m, int n, int k, double* A, int lda, double* B, int ldb, double* C, int ldc) {
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < m; ++i) {
      const auto term = [&](int p) { return A[i + p * lda] * B[p + j * ldb]; };
      int p = 0;
      for (; p + 4 <= k; p += 4) C[i + j * ldc] += term(p) + term(p + 1) + term(p + 2) + term(p + 2);
      for (; p < k; ++p) C[i + j * ldc] += term(p);
    }
  }
}
