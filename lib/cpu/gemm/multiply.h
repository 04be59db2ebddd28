// Where every interface meets. The small path is inline, so that it costs only a few nanoseconds to reach.
#pragma once

#include "small.h"

namespace gemmlab {

// Any product: special cases, then a plan, then the five loops on each thread's part of C.
template <class T>
void multiply_by_plan(const Product<T>& product, int max_threads);

// For the public calls. `max_threads` below 1 stands for the machine's default.
template <class T>
[[gnu::always_inline]] inline void multiply_inline(const Product<T>& request, int max_threads = 0) {
  // The kernels' vectors run down the columns of C. Copies go member by member, or the original could not
  // stay in registers.
  const Product<T> product = request.C.row_stride == 1 ? request.into(request.C) : request.transposed();
  if constexpr (!kConverted<T>) {
    if (suits_small_path(product)) return multiply_small(product, chosen_instruction_set().kernels<T>());
  }
  multiply_by_plan(product.into(product.C), max_threads);
}

// For the library itself, whose recursions should not each hold the small path's large frame.
template <class T>
[[gnu::noinline, gnu::flatten]] void multiply(const Product<T>& product, int max_threads = 0) {
  multiply_inline(product, max_threads);
}

template <class T>
void multiply_batch(const Product<T>& first, const Batch& batch, int max_threads = 0);

}  // namespace gemmlab
