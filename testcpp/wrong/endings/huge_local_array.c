// Cause: stack-overflow
void MY_MMult(int m, int n, int k, double* a, int lda, double* b, int ldb, double* c, int ldc) {
  volatile double rows[m][1 << 20];
  for (int i = 0; i < m; ++i) {
    for (int p = 0; p < k; ++p) rows[i][p] = a[i + p * lda];
    for (int at = 0; at < k * n; ++at) c[i + at / k * ldc] += rows[i][at % k] * b[at % k + at / k * ldb];
  }
}
