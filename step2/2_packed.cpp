// New idea: copy each block into a buffer, in the order it will be read. The innermost loop then sees two
// plain streams, whatever the matrices' strides. The copy is in pack.h and the loops in five_loops.h.
// Lesson: docs/step2.md. Run: make step2 && ./test_gemm blocked packed 1024 1024 1024
#include <gemmlab/kernel.h>

#include "five_loops.h"

constexpr int MR = 4, NR = 3;

void micro_kernel(Index k, double alpha, const double* a, const double* b, Matrix<double> C) {
  // Exercise: sum a whole MR x NR tile from the two panels, then add to C as much of it as C has room for.
  double sums[NR][MR] = {};
  for (Index p = 0; p < k; ++p, a += MR, b += NR) {
    for (int j = 0; j < NR; ++j) {
      for (int i = 0; i < MR; ++i) sums[j][i] += a[i] * b[j];
    }
  }
  for (Index j = 0; j < C.cols; ++j) {
    for (Index i = 0; i < C.rows; ++i) C(i, j) += alpha * sums[j][i];
  }
}

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  five_loops<MR, NR, micro_kernel>(alpha, A, B, beta, C);
}

Parts kernel_parts() { return parts_of_five_loops<MR, NR, micro_kernel>(); }
