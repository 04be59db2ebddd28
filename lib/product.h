#pragma once

#include <gemmlab/matrix.h>

namespace gemmlab {

// One request: C = alpha A B + beta C.
template <class T>
struct Product {
  T alpha;
  Matrix<const T> A, B;
  T beta;
  Matrix<T> C;

  // The same request, as C' = alpha B' A' + beta C'.
  Product transposed() const { return {alpha, B.transposed(), A.transposed(), beta, C.transposed()}; }

  // The part of the request that yields one block of C.
  Product block(Index i, Index j, Index rows, Index cols) const {
    return {alpha, A.block(i, 0, rows, A.cols), B.block(0, j, B.rows, cols), beta, C.block(i, j, rows, cols)};
  }
};

}  // namespace gemmlab
