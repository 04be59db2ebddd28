// The contest: make this as fast as you can, on one thread. It is timed on ./test_gemm --suite course.
// Run: make step3 && ./test_gemm dgemm --suite course
#include <gemmlab/kernel.h>

// C += A B, where all three are n x n and column-major: entry (i, j) is at i + j * n.
extern "C" void square_dgemm(int n, const double* A, const double* B, double* C) {
  // Exercise: get it right first. Then the lessons in docs/ give the ideas, in the order that they pay.
  for (Index j = 0; j < n; ++j) {
    for (Index p = 0; p < n; ++p) {
      const double factor = B[p + j * n];
      for (Index i = 0; i < n; ++i) C[i + j * n] += A[i + p * n] * factor;
    }
  }
}
