// Loads two rows of A at once, as if each column began on a vector. Only x86 minds.
// Cause: unaligned

using Pair [[gnu::vector_size(16), gnu::may_alias]] = double;

void bl_dgemm(int m, int n, int k, double* A, int lda, double* B, int ldb, double* C, int ldc) {
  for (int j = 0; j < n; ++j) {
    for (int p = 0; p < k; ++p) {
      for (int i = 0; i + 1 < m; i += 2) {
        const Pair a = *reinterpret_cast<volatile Pair*>(&A[i + p * lda]);
        for (int t = 0; t < 2; ++t) C[i + t + j * ldc] += a[t] * B[p + j * ldb];
      }
      if (m % 2) C[m - 1 + j * ldc] += A[m - 1 + p * lda] * B[p + j * ldb];
    }
  }
}
