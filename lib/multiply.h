// Where every interface meets. The small path is inline, so that it costs only a few nanoseconds to reach.
#pragma once

#include "small.h"

namespace gemmlab {

// Any product: special cases, then a plan, then the five loops on each thread's part of C.
template <class T>
void multiply_by_plan(const Product<T>& product, int max_threads);

// `max_threads` below 1 stands for the machine's default.
template <class T>
void multiply(Product<T> product, int max_threads = 0) {
  // The kernels' vectors run down the columns of C.
  if (product.C.row_stride != 1) product = product.transposed();
  if constexpr (!kConverted<T>) {
    if (is_small(product.C.rows, product.C.cols, product.A.cols) && has_contiguous_lines(product) &&
        product.alpha != T(0))
      return multiply_small(product, chosen_instruction_set().kernels<T>());
  }
  multiply_by_plan(Product<T>(product), max_threads);  // a copy, or the original could not stay in registers
}

template <class T>
void multiply_batch(const Product<T>& first, const Batch& batch, int max_threads = 0);

}  // namespace gemmlab
