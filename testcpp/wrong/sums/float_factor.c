// Keeps an entry of B in a float.
// Cause: float

void square_dgemm(int n, double* A, double* B, double* C) {
  for (int j = 0; j < n; ++j) {
    for (int p = 0; p < n; ++p) {
      for (int i = 0; i < n; ++i) {
        const float b = B[p + j * n];
        C[i + j * n] += A[i + p * n] * b;
      }
    }
  }
}
