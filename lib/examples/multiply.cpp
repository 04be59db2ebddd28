// c++ -std=c++17 multiply.cpp $(pkg-config --cflags --libs gemmlab)
#include <gemmlab/gemm.h>

#include <cstdio>

int main() {
  const float a[] = {1, 2, 3, 4}, b[] = {5, 6, 7, 8};
  float c[4];
  const gemmlab::Matrix<float> C = gemmlab::row_major(c, 2, 2, 2);
  gemmlab::gemm(1, gemmlab::row_major(a, 2, 2, 2), gemmlab::row_major(b, 2, 2, 2), 0, C);
  std::printf("%g %g\n%g %g\n", C(0, 0), C(0, 1), C(1, 0), C(1, 1));
}
