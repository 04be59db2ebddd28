// Steps through a block of B by the block's size, which is right only for the first.
// Cause: leading-dimension
void square_dgemm(int n, double* A, double* B, double* C) {
  for (int first = 0; first < n; first += 24) {
    const int k = n - first < 24 ? n - first : 24;
    for (int j = 0; j < n; ++j) {
      for (int p = 0; p < k; ++p) {
        for (int i = 0; i < n; ++i) C[i + j * n] += A[i + (first + p) * n] * B[first + p + j * k];
      }
    }
  }
}
