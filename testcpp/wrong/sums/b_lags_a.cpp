// Unrolled by 3, with the last line still on the previous entry of B.
// Cause: k-step

void square_dgemm(int n, double* A, double* B, double* C) {
  for (int j = 0; j < n; ++j) {
    for (int p = 0; p < n; ++p) {
      for (int i = 0; i < n; ++i) C[i + j * n] += A[i + p * n] * B[p - (p % 3 == 2) + j * n];
    }
  }
}
