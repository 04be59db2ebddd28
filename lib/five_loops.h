// The three outer loops of the five around the micro-kernel, on one thread.
#pragma once

#include "macro_kernel.h"
#include "product.h"

namespace gemmlab {

// `buffer` has room for the plan's packed block of A and then that of B.
template <class T>
void five_loops(const Product<T>& product, const Plan& plan, const Kernels<T>& kernels, T* buffer) {
  const auto& [alpha, A, B, beta, C] = product;
  for (Index j = 0; j < C.cols; j += plan.nc) {
    for (Index p = 0; p < A.cols; p += plan.kc) {
      const Matrix<const T> block = B.block(p, j, plan.kc, plan.nc);
      Panels<T> b{block.data, block.col_stride, block.row_stride, block.col_stride};
      if (plan.pack_b) {
        kernels.pack_b(block, buffer + plan.packed_a_size());
        b = {buffer + plan.packed_a_size(), block.rows, kernels.shape.nr, 1};
      }
      for (Index i = 0; i < C.rows; i += plan.mc) {
        macro_kernel(kernels, plan, alpha, A.block(i, p, plan.mc, plan.kc), buffer, b, p == 0 ? beta : T(1),
                     C.block(i, j, plan.mc, plan.nc));
      }
    }
  }
}

}  // namespace gemmlab
