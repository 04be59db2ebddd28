// Loops 5, 4 and 3 of the five around the micro-kernel, on one thread.
//
// They are the loops of step2/five_loops.h, with three changes. The block sizes come from the plan. Packing
// is a choice, and A's happens inside the macro-kernel. And C is not scaled in a pass of its own: the first
// block of k applies beta.
#pragma once

#include "lib/common/even_blocks.h"
#include "macro_kernel.h"

namespace gemmlab {

template <class T, class Sum>
PanelsOfB<Sum> panels_of_b(Matrix<const T> block, const Plan& plan, const InstructionSet& set, Sum* buffer) {
  if constexpr (!kConverted<T>) {
    if (!plan.pack_b) return panels_in_place(block);
  }
  return packed_panels(block, set, buffer);
}

// C's columns are contiguous. `buffer` holds the plan's packed block of A, and then that of B.
template <class T, class Sum>
void five_loops(const Product<T, Sum>& product, const Plan& plan, const InstructionSet& set, Sum* buffer) {
  const auto& [alpha, A, B, beta, C, conjugate_a, conjugate_b] = product;
  Sum* const packed_b = buffer + plan.packed_a_size();
  // A thread may get fewer rows than the plan expects (see partition.h), so MC is worked out again for them.
  const Index mc = block_size(C.rows, plan.mc, set.kernels<T>().shape.mr), nc = plan.nc, kc = plan.kc;

  // Loop 5: NC columns of B and C.
  for (Index j = 0; j < C.cols; j += nc) {
    // Loop 4: KC steps of the sum. A block of B stays in L3.
    for (Index p = 0; p < A.cols; p += kc) {
      const Matrix<const T> block_of_b = B.block(p, j, kc, nc);
      const PanelsOfB<Sum> panels = panels_of_b(block_of_b, plan, set, packed_b);
      // Loop 3: MC rows of A and C. A block of A stays in L2.
      for (Index i = 0; i < C.rows; i += mc) {
        const Product<T, Sum> blocks{alpha,
                                     A.block(i, p, mc, kc),
                                     block_of_b,
                                     p == 0 ? beta : Sum(1),
                                     C.block(i, j, mc, nc),
                                     conjugate_a,
                                     conjugate_b};
        macro_kernel(blocks, panels, plan, set, buffer);
      }
    }
  }
}

// For any other C, or one in half precision. A block at a time is copied to the front of `buffer`, computed
// there, and copied back.
template <class T, class Sum>
void five_loops_on_buffered_c(const Product<T>& product, const Plan& plan, const InstructionSet& set,
                              Sum* buffer) {
  for (Index j = 0; j < product.C.cols; j += plan.c_buffer.cols) {
    for (Index i = 0; i < product.C.rows; i += plan.c_buffer.rows) {
      const Product<T> block = product.block(i, j, plan.c_buffer.rows, plan.c_buffer.cols);
      const Matrix<Sum> copy = column_major(buffer, block.C.rows, block.C.cols, plan.c_buffer.col_stride);
      if (product.beta != Sum(0)) set.copy(block.C, copy);
      five_loops(block.into(copy), plan, set, buffer + plan.c_buffer_size());
      set.copy(copy, block.C);
    }
  }
}

}  // namespace gemmlab
