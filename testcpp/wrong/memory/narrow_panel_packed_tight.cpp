// Packs the last panel of B with no padding, and reads it as one of 8 columns.
// Cause: packing-mismatch

void bl_dgemm(int m, int n, int k, double* A, int lda, double* B, int ldb, double* C, int ldc) {
  for (int left = 0; left < n; left += 8) {
    const int width = n - left < 8 ? n - left : 8;
    double* b = new double[8 * k]();
    for (int t = 0; t < width * k; ++t) b[t] = B[t / width + (left + t % width) * ldb];
    for (int j = 0; j < width; ++j) {
      for (int p = 0; p < k; ++p) {
        for (int i = 0; i < m; ++i) C[i + (left + j) * ldc] += A[i + p * lda] * b[8 * p + j];
      }
    }
    delete[] b;
  }
}
