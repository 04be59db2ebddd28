/* cc multiply.c $(pkg-config --cflags --libs gemmlab) */
#include <gemmlab/cblas.h>
#include <stdio.h>

int main(void) {
  const double a[] = {1, 2, 3, 4}, b[] = {5, 6, 7, 8};
  double c[4];
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 2, 2, 2, 1.0, a, 2, b, 2, 0.0, c, 2);
  printf("%g %g\n%g %g\n", c[0], c[1], c[2], c[3]);
  return 0;
}
