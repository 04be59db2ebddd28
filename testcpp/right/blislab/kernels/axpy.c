#include "axpy.h"

void axpy(int n, double factor, const double* x, double* y) {
  for (int i = 0; i < n; ++i) y[i] += factor * x[i];
}
