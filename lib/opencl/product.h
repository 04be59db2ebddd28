// A request as the kernels see it.
#pragma once

#include "lib/common/opencl_api.h"

#include <gemmlab/opencl.h>

#include "plan.h"

namespace gemmlab::opencl {

// A batch of matrices. kernels/common.cl has the same struct.
struct View {
  Index offset, rows, cols, row_stride, col_stride, batch_stride, conjugate;

  View transposed() const { return {offset, cols, rows, col_stride, row_stride, batch_stride, conjugate}; }

  // The block that starts at entry (i, j) of the batch's matrix `first`. It is cut short where the matrix
  // ends.
  View block(Index first, Index i, Index j, Index max_rows, Index max_cols) const {
    View block = *this;
    block.offset += first * batch_stride + i * row_stride + j * col_stride;
    block.rows = std::min(max_rows, rows - i);
    block.cols = std::min(max_cols, cols - j);
    return block;
  }
};

// C = alpha A B + beta C. B is held transposed.
struct Product {
  char precision;
  std::complex<double> alpha, beta;
  cl_mem a, b, c;
  View A, Bt, C;
  Index count;

  Shape shape() const { return {precision, C.rows, C.cols, A.cols, count}; }
  Product transposed() const { return {precision, alpha, beta, b, a, c, Bt, A, C.transposed(), count}; }
};

// These take arguments that have been checked, and throw Error. In launch.cpp.
void queue_product(const Product& product, cl_command_queue queue, cl_event* done);
tuning::Space space_of(const Shape& shape, cl_command_queue queue);

}  // namespace gemmlab::opencl
