// How a micro-kernel is called.
#pragma once

#include "lib/cpu/base/product.h"
#include "prefetch.h"

namespace gemmlab {

// What becomes of C, given the sums S = A B. The usual scalars need no multiplication, which matters when k
// is short.
enum class Update : char {
  kAdd,          // C += S
  kStore,        // C = S
  kAddScaled,    // C += alpha S
  kStoreScaled,  // C = alpha S
  kGeneral,      // C = alpha S + beta C
};

template <class T>
Update cheapest_update(T alpha, T beta, bool conjugate_sums) {
  const bool plain = alpha == T(1) && !conjugate_sums;
  if (beta == T(1)) return plain ? Update::kAdd : Update::kAddScaled;
  return beta != T(0) ? Update::kGeneral : plain ? Update::kStore : Update::kStoreScaled;
}

// The arguments that do not fit in registers. The columns of A and of C are contiguous. All else is a stride,
// so a kernel reads packed and unpacked operands alike.
template <class T>
struct KernelArguments {
  // For operands that are read where they lie.
  template <class Stored>
  explicit KernelArguments(const Product<Stored, T>& product)
      : k(product.A.cols),
        a_k_stride(product.A.col_stride),
        b_k_stride(product.B.row_stride),
        b_col_stride(product.B.col_stride),
        c_col_stride(product.C.col_stride),
        alpha(product.alpha),
        beta(product.beta),
        conjugate_a(product.conjugate_a),
        conjugate_b(product.conjugate_b),
        update(cheapest_update(alpha, beta, kIsComplex<T> && conjugate_a)) {}

  Index k, a_k_stride, b_k_stride, b_col_stride, c_col_stride;
  T alpha, beta;
  bool conjugate_a, conjugate_b;
  Update update;
  Index a_tile_stride = 0, b_tile_stride, c_tile_stride;  // needed only for a call that does several tiles
  Index a_row_stride, c_row_stride;                       // needed only for dot products
  PrefetchTarget prefetch;
  T* packed_a = nullptr;  // where a kernel that packs A puts the copy
};

// Computes C = alpha A B + beta C for `count` tiles, each `rows` high. Each kernel has one width.
template <class T>
using MicroKernel = void (*)(const KernelArguments<T>&, const T* a, const T* b, T* c, Index rows,
                             Index count);

}  // namespace gemmlab
