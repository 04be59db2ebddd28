// In the manner of BLISlab: several files, and headers in a folder of their own.
#include <axpy.h>

void bl_dgemm(int m, int n, int k, double* A, int lda, double* B, int ldb, double* C, int ldc) {
  for (int j = 0; j < n; ++j) {
    for (int p = 0; p < k; ++p) axpy(m, B[p + j * ldb], A + p * lda, C + j * ldc);
  }
}
