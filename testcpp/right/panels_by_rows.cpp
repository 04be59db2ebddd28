// A 5 x 7 tile, with each row of a panel contiguous. Its micro-kernel computes rows that it never stores.
#include <gemmlab/kernel.h>

#include "step1/scale.h"

constexpr int MR = 5, NR = 7, KC = 50;

template <int Height>
void pack(Matrix<const double> block, double* buffer) {
  for (Index i = 0; i < round_up(block.rows, Height); ++i) {
    for (Index p = 0; p < block.cols; ++p) *buffer++ = i < block.rows ? block(i, p) : 0;
  }
}

void micro_kernel(Index k, double alpha, const double* a, const double* b, Matrix<double> C) {
  for (Index j = 0; j < C.cols; ++j) {
    for (Index i = 0; i < MR; ++i) {
      double sum = 0;
      for (Index p = 0; p < k; ++p) sum += a[i * k + p] * b[j * k + p];
      if (i < C.rows) C(i, j) += alpha * sum;
    }
  }
}

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  double a[MR * KC] = {}, b[NR * KC] = {};
  scale(beta, C);
  for (Index p = 0; p < A.cols; p += KC) {
    for (Index j = 0; j < C.cols; j += NR) {
      const Matrix<const double> panel = B.block(p, j, KC, NR).transposed();
      pack<NR>(panel, b);
      for (Index i = 0; i < C.rows; i += MR) {
        pack<MR>(A.block(i, p, MR, KC), a);
        micro_kernel(panel.cols, alpha, a, b, C.block(i, j, MR, NR));
      }
    }
  }
}

Parts kernel_parts() { return {{MR, true}, {NR, true}, pack<MR>, pack<NR>, micro_kernel}; }
