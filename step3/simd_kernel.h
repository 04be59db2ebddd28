// The micro-kernel of step 2, with a vector wherever it had one number of A or C.
#pragma once

#include <gemmlab/kernel.h>

// The sums, a column of A and one number of B must all fit in the registers.
#if defined(__AVX512F__)
constexpr int kLanes = 8, MV = 4, NR = 6;  // 24 + 4 + 1 of 32 registers
#elif defined(__AVX__)
constexpr int kLanes = 4, MV = 2, NR = 6;  // 12 + 2 + 1 of 16
#elif defined(__aarch64__)
constexpr int kLanes = 2, MV = 4, NR = 5;  // 20 + 4 + 5 of 32: Arm compilers load all of B's row at once
#else
constexpr int kLanes = 2, MV = 2, NR = 4;
#endif
constexpr int MR = MV * kLanes;

// g++ and clang turn arithmetic on this type into SIMD instructions. It may lie wherever doubles do.
using Vector [[gnu::vector_size(kLanes * sizeof(double)), gnu::aligned(8), gnu::may_alias]] = double;

inline void simd_micro_kernel(Index k, double alpha, const double* a, const double* b, Matrix<double> C) {
  // The loop below is now so short that waiting for C after it would show. So ask for C's cache lines first.
  for (Index j = 0; j < C.cols; ++j) {
    for (Index i = 0; i < C.rows; i += 8) __builtin_prefetch(&C(i, j));
  }

  // Exercise: keep the tile in NR x MV vectors. C takes whole vectors only if it is full and row_stride is 1.
  Vector sums[NR][MV] = {};
  for (Index p = 0; p < k; ++p, a += MR, b += NR) {
    const Vector* column = reinterpret_cast<const Vector*>(a);
    for (int j = 0; j < NR; ++j) {
      for (int v = 0; v < MV; ++v) sums[j][v] += column[v] * b[j];  // a broadcast and a fused multiply-add
    }
  }

  if (C.rows == MR && C.cols == NR && C.row_stride == 1) {
    for (int j = 0; j < NR; ++j) {
      Vector* column = reinterpret_cast<Vector*>(&C(0, j));
      for (int v = 0; v < MV; ++v) column[v] += alpha * sums[j][v];
    }
  } else {  // at an edge, or with gaps in C's columns, one number at a time
    double tile[NR][MR];
    for (int j = 0; j < NR; ++j) {
      for (int v = 0; v < MV; ++v) reinterpret_cast<Vector*>(tile[j])[v] = sums[j][v];
    }
    for (Index j = 0; j < C.cols; ++j) {
      for (Index i = 0; i < C.rows; ++i) C(i, j) += alpha * tile[j][i];
    }
  }
}
