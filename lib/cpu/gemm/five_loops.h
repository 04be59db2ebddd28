// The three outer loops of the five around the micro-kernel, on one thread.
#pragma once

#include "macro_kernel.h"
#include "sweep.h"

namespace gemmlab {

template <class T, class Sum>
PanelsOfB<Sum> panels_of_b(Matrix<const T> block, const Plan& plan, const InstructionSet& set, Sum* buffer) {
  const Kernels<Sum>& kernels = set.kernels<T>();
  const Index nr = kernels.shape.nr;
  if constexpr (kConverted<T>) {
    for (Index j = 0; j < block.cols; j += nr) {
      const Matrix<const T> panel = block.block(0, j, block.rows, nr);
      set.copy(panel, row_major(buffer + j * block.rows, panel.rows, panel.cols, nr));
    }
  } else {
    if (!plan.pack_b) return {block.data, block.col_stride, block.row_stride, block.col_stride};
    kernels.pack_b(block, buffer);
  }
  return {buffer, block.rows, nr, 1};
}

// C's columns are contiguous. `buffer` has room for the plan's packed block of A and then that of B.
template <class T, class Sum>
void five_loops(const Product<T, Sum>& product, const Plan& plan, const InstructionSet& set, Sum* buffer) {
  const Matrix<Sum> C = product.C;
  const Index mc = even_blocks(C.rows, plan.mc, set.kernels<T>().shape.mr);
  Product<T, Sum> block = product;
  for (Index j = 0; j < C.cols; j += plan.nc) {
    for (Index p = 0; p < product.A.cols; p += plan.kc) {
      block.beta = p == 0 ? product.beta : Sum(1);
      const PanelsOfB<Sum> b =
          panels_of_b(product.B.block(p, j, plan.kc, plan.nc), plan, set, buffer + plan.packed_a_size());
      for (Index i = 0; i < C.rows; i += mc) {
        block.A = product.A.block(i, p, mc, plan.kc);
        block.C = C.block(i, j, mc, plan.nc);
        MacroKernel(block, b, plan, set, buffer).run();
      }
    }
  }
}

// The kernels want C's columns contiguous, and in the type of their sums. Any other C is computed a block at
// a time on a stage that is like that. `buffer` has room for all that the plan asks for.
template <class T, class Sum>
void run_plan(const Product<T>& product, const Plan& plan, const InstructionSet& set, Sum* buffer) {
  if constexpr (!kConverted<T>) {
    if (plan.sweeps)
      return plan.pack_a ? sweep_down(product, plan, set.kernels<T>(), buffer)
                         : sweep_across(product, plan, set.kernels<T>());
    if (plan.stage_rows == 0) return five_loops(product, plan, set, buffer);
  }
  for (Index j = 0; j < product.C.cols; j += plan.stage_cols) {
    for (Index i = 0; i < product.C.rows; i += plan.stage_rows) {
      const Product<T> block = product.block(i, j, plan.stage_rows, plan.stage_cols);
      const Matrix<Sum> stage = column_major(buffer, block.C.rows, block.C.cols, plan.stage_stride);
      if (product.beta != Sum(0)) set.copy(block.C, stage);
      five_loops(block.into(stage), plan, set, buffer + plan.stage_size());
      set.copy(stage, block.C);
    }
  }
}

}  // namespace gemmlab
