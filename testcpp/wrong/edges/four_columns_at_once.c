// Takes n to be a multiple of 4.
// Cause: store-past-edge

void square_dgemm(int n, double* A, double* B, double* C) {
  for (int j = 0; j < n; j += 4) {
    for (int i = 0; i < n; ++i) {
      for (int p = 0; p < n; ++p) {
        for (int t = j; t < j + 4; ++t) C[i + t * n] += A[i + p * n] * B[p + t * n];
      }
    }
  }
}
