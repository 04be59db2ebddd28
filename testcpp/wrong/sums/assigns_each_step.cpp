// Writes = for += in the innermost loop.
// Cause: overwrites-c

void square_dgemm(int n, double* A, double* B, double* C) {
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) {
      double sum = 0;
      for (int p = 0; p < n; ++p)
        sum = A[i + p * n] * B[p + j * n];  // NOLINT(clang-analyzer-deadcode.DeadStores)
      C[i + j * n] += sum;
    }
  }
}
