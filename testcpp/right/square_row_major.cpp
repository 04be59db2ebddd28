// In the manner of CSE260, so it needs --layout row. It has C++ linkage and const operands.
void square_dgemm(const int n, const double* A, const double* B, double* C) {
  for (int i = 0; i < n; ++i) {
    for (int p = 0; p < n; ++p) {
      for (int j = 0; j < n; ++j) C[i * n + j] += A[i * n + p] * B[p * n + j];
    }
  }
}
