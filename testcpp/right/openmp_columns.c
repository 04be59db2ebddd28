// It takes its share from OpenMP's own count of threads, and insists on matrices that are not empty.
#include <assert.h>
#include <omp.h>

void MyGemm(int m, int n, int k, double* a, int lda, double* b, int ldb, double* c, int ldc) {
  assert(m > 0 && n > 0 && k > 0);
#pragma omp parallel
  {
    const int threads = omp_get_num_threads(), own = omp_get_thread_num();
    for (int j = n * own / threads; j < n * (own + 1) / threads; ++j) {
      for (int p = 0; p < k; ++p) {
        for (int i = 0; i < m; ++i) c[i + j * ldc] += a[i + p * lda] * b[p + j * ldb];
      }
    }
  }
}
