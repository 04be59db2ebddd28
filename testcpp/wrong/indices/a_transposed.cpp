// Indexes A by rows and the others by columns.
// Cause: transposed

void square_dgemm(int n, double* A, double* B, double* C) {
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) {
      for (int p = 0; p < n; ++p) C[i + j * n] += A[i * n + p] * B[p + j * n];
    }
  }
}
