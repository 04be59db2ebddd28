// BLIS's five loops around a micro-kernel. Each loop cuts out the piece that one level of memory holds.
//
//   loop 5   NC columns of B and C
//   loop 4   KC steps of the sum       pack KC x NC of B   stays in L3
//   loop 3   MC rows of A and C        pack MC x KC of A   stays in L2
//   loop 2   NR columns                one panel of B      stays in L1
//   loop 1   MR rows                   one tile of C       stays in registers
#pragma once

#include <gemmlab/kernel.h>

#include <algorithm>
#include <memory>

#include "pack.h"
#include "step1/scale.h"

// C += alpha a b, for packed panels a (MR x k) and b (k x NR). At an edge, C is smaller than MR x NR.
using MicroKernel = Parts::Multiply;

template <int MR, int NR, MicroKernel micro_kernel>
void macro_kernel(Index k, double alpha, const double* a, const double* b, Matrix<double> C) {
  // Exercise: loops 2 and 1. Give the micro-kernel each tile of C, and the panels that belong to it.
  for (Index j = 0; j < C.cols; j += NR) {
    for (Index i = 0; i < C.rows; i += MR)
      micro_kernel(k, alpha, a + i * k, b + j * k, C.block(i, j, MR, NR));
  }
}

template <int MR, int NR, MicroKernel micro_kernel>
void five_loops(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  constexpr Index KC = 256, MC = round_up(128, MR), NC = round_up(2048, NR);
  struct alignas(64) Buffers {  // aligned, so that no vector straddles two cache lines
    double a[MC * KC], b[KC * NC];
  };
  static thread_local const std::unique_ptr<Buffers> packed(new Buffers);

  // Exercise: apply beta, then loops 5, 4 and 3: pack each block once, and call the macro-kernel.
  scale(beta, C);
  for (Index j = 0; j < C.cols; j += NC) {
    for (Index p = 0; p < A.cols; p += KC) {
      const Index k = std::min(KC, A.cols - p);
      pack<NR>(B.block(p, j, KC, NC).transposed(), packed->b);
      for (Index i = 0; i < C.rows; i += MC) {
        pack<MR>(A.block(i, p, MC, KC), packed->a);
        macro_kernel<MR, NR, micro_kernel>(k, alpha, packed->a, packed->b, C.block(i, j, MC, NC));
      }
    }
  }
}

// For kernel_parts(), so that ./test_gemm can check each part alone.
template <int MR, int NR, MicroKernel micro_kernel>
Parts parts_of_five_loops() {
  return {{MR}, {NR}, pack<MR>, pack<NR>, micro_kernel, macro_kernel<MR, NR, given_micro_kernel>};
}
