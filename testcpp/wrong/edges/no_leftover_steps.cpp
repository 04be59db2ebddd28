// Unrolls k by 2, with no loop for what is left.
// Cause: dropped-tile

void square_dgemm(int n, double* A, double* B, double* C) {
  for (int j = 0; j < n; ++j) {
    for (int p = 0; p < n - 1; p += 2) {
      for (int i = 0; i < n; ++i)
        C[i + j * n] += A[i + p * n] * B[p + j * n] + A[i + p * n + n] * B[p + 1 + j * n];
    }
  }
}
