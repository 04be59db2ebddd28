// Where every interface meets. A small product goes straight to the kernels, and any other to multiply.cpp.
#pragma once

#include "lib/cpu/kernels/dispatch.h"
#include "small.h"

namespace gemmlab {

// In all of these, `max_threads` below 1 stands for the default of threads/thread_count.h.

// Takes any product. It is in multiply.cpp.
template <class T>
void multiply_any(const Product<T>& product, int max_threads);

// For the public calls. It is inline, so that a small product reaches its kernel in a few nanoseconds.
template <class T>
[[gnu::always_inline]] inline void multiply_inline(const Product<T>& request, int max_threads = 0) {
  // The kernels' vectors run down the columns of C, so a row-major C is computed as C' = B' A'.
  // x.into(x.C) is only a copy of x. It copies member by member, which lets the compiler keep the members in
  // registers. A plain copy would make it store x in memory first, and that shows in a small product.
  const Product<T> product = request.C.row_stride == 1 ? request.into(request.C) : request.transposed();
  if constexpr (!kConverted<T>) {
    const Kernels<T>& kernels = chosen_instruction_set().kernels<T>();
    if (suits_small_path(product, kernels.shape)) return multiply_small(product, kernels);
  }
  multiply_any(product.into(product.C), max_threads);
}

// The same for the library itself, whose recursions should not each hold the small path's large stack frame.
template <class T>
void multiply(const Product<T>& product, int max_threads = 0);

// `first` and the products that follow it. It is in batch.cpp.
template <class T>
void multiply_batch(const Product<T>& first, const Batch& batch, int max_threads = 0);

}  // namespace gemmlab
