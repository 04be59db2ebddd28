// In the manner of CS267: blocked, with sums in a scratch tile on the stack.
const char* dgemm_desc = "blocked";

enum { BLOCK = 41 };

void square_dgemm(int n, double* A, double* B, double* C) {
  for (int j = 0; j < n; ++j) {
    for (int top = 0; top < n; top += BLOCK) {
      const int rows = n - top < BLOCK ? n - top : BLOCK;
      double sums[BLOCK] = {0};
      for (int p = 0; p < n; ++p) {
        for (int i = 0; i < rows; ++i) sums[i] += A[top + i + p * n] * B[p + j * n];
      }
      for (int i = 0; i < rows; ++i) C[top + i + j * n] += sums[i];
    }
  }
}
