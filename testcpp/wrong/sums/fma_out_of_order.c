// Cause: not-a-product
void square_dgemm(int n, double* a, double* b, double* c) {
  for (int at = 0; at < n * n; ++at) {
    double sum = 0;
    for (int p = 0; p < n; ++p) sum = sum * a[at % n + p * n] + b[p + at / n * n];
    c[at] += sum;
  }
}
