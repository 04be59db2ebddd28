// gemm(), which launches an OpenCL rung in the simulator. It follows the rung's translated text.
#pragma once

#include <gemmlab/matrix.h>

namespace opencl_c {

// As on a device, the buffer starts at the matrix's lowest address.
template <class T>
rung::Layout layout_of(gemmlab::Matrix<T> X) {
  const long offset = max(X.rows - 1, 0) * max(-X.row_stride, 0) + max(X.cols - 1, 0) * max(-X.col_stride, 0);
  return {offset, X.rows, X.cols, X.row_stride, X.col_stride};
}

}  // namespace opencl_c

void gemm(opencl_c::real alpha, gemmlab::Matrix<const opencl_c::real> A,
          gemmlab::Matrix<const opencl_c::real> B, opencl_c::real beta, gemmlab::Matrix<opencl_c::real> C) {
  using namespace opencl_c;
  const rung::Layout a = layout_of(A), b = layout_of(B), c = layout_of(C);
  const rung::Grid grid = rung::grid(c);
  if (grid.groups_down == 0 || grid.groups_across == 0) return;
  const dim3 groups(grid.groups_down, grid.groups_across), items(grid.items_down, grid.items_across);
  // Some kernels do not declare A and B const.
  rung::gemm<<<groups, items>>>(alpha, const_cast<real*>(A.data) - a.offset, a,
                                const_cast<real*>(B.data) - b.offset, b, beta, C.data - c.offset, c);
}
