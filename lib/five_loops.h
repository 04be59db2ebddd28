// The five loops around the micro-kernel, on one thread. Either operand may be packed or read in place.
#pragma once

#include <algorithm>

#include "kernels/table.h"
#include "plan.h"
#include "product.h"

namespace gemmlab {

// A block of A, or of B transposed, seen as panels of a few rows by k columns.
template <class T>
struct Panels {
  const T* data;
  Index panel_stride;  // the panel that starts with row i starts at data + i * panel_stride
  Index row_stride, k_stride;
};

template <class T>
Panels<T> in_place(Matrix<const T> block) {
  return {block.data, block.row_stride, block.row_stride, block.col_stride};
}

template <class T>
Panels<T> packed(Matrix<const T> block, PackFunction<T> pack, Index panel_rows, T* buffer) {
  pack(block, buffer);
  return {buffer, block.cols, 1, panel_rows};
}

// The micro-kernel stores whole vectors, so a tile whose columns are not contiguous goes through a copy.
template <class T>
[[gnu::noinline]] void run_on_copy(MicroKernel<T> kernel, Tile<T> tile, Matrix<T> C) {
  T entries[kMaxTileBytes / sizeof(T)];
  const Matrix<T> copy = column_major(entries, C.rows, C.cols, C.rows);
  const auto assign = [](Matrix<T> to, Matrix<T> from) {
    for (Index j = 0; j < to.cols; ++j) {
      for (Index i = 0; i < to.rows; ++i) to(i, j) = from(i, j);
    }
  };
  if (tile.beta != T(0)) assign(copy, C);
  tile.c = copy.data;
  tile.c_col_stride = copy.col_stride;
  kernel(tile);
  assign(C, copy);
}

// Loops 2 and 1: each panel of B meets every panel of the block of A, which stays in L2.
template <class T>
void macro_kernel(const Kernels<T>& kernels, Index k, T alpha, Panels<T> a, Panels<T> b, T beta,
                  Matrix<T> C) {
  const Index mr = kernels.shape.mr, nr = kernels.shape.nr;
  Tile<T> tile{.k = k,
               .a_k_stride = a.k_stride,
               .b_k_stride = b.k_stride,
               .b_col_stride = b.row_stride,
               .c_col_stride = C.col_stride,
               .alpha = alpha,
               .beta = beta};
  // A panel of B is nr runs of k elements: its columns if it is in place, else slices of its buffer.
  const Index run_stride = b.k_stride == 1 ? b.row_stride : k;
  for (Index j = 0; j < C.cols; j += nr) {
    const Index cols = std::min(nr, C.cols - j);
    tile.b = b.data + j * b.panel_stride;
    const T* next_b = j + nr < C.cols ? tile.b + nr * b.panel_stride : b.data;
    for (Index i = 0, run = 0; i < C.rows; i += mr, ++run) {
      tile.rows = std::min(mr, C.rows - i);
      tile.a = a.data + i * a.panel_stride;
      tile.c = &C(i, j);
      tile.upcoming = run < nr ? next_b + run * run_stride : next_b;
      const MicroKernel<T> kernel = kernels.micro_kernel(tile.rows, cols);
      if (C.row_stride == 1) {
        kernel(tile);
      } else {
        run_on_copy(kernel, tile, C.block(i, j, mr, nr));
      }
    }
  }
}

// Loops 5, 4 and 3. `buffer` has room for the plan's packed block of A and then that of B.
template <class T>
void five_loops(const Product<T>& product, const Plan& plan, const Kernels<T>& kernels, T* buffer) {
  const auto& [alpha, A, B, beta, C] = product;
  for (Index j = 0; j < C.cols; j += plan.nc) {
    for (Index p = 0; p < A.cols; p += plan.kc) {
      const Matrix<const T> b_block = B.block(p, j, plan.kc, plan.nc).transposed();
      const Panels<T> b = plan.pack_b
                              ? packed(b_block, kernels.pack_b, kernels.shape.nr, buffer + plan.packed_a_size())
                              : in_place(b_block);
      for (Index i = 0; i < C.rows; i += plan.mc) {
        const Matrix<const T> a_block = A.block(i, p, plan.mc, plan.kc);
        const Panels<T> a =
            plan.pack_a ? packed(a_block, kernels.pack_a, kernels.shape.mr, buffer) : in_place(a_block);
        macro_kernel(kernels, a_block.cols, alpha, a, b, p == 0 ? beta : T(1),
                     C.block(i, j, plan.mc, plan.nc));
      }
    }
  }
}

}  // namespace gemmlab
