// What a caller asks for.
#pragma once

#include "element.h"

namespace gemmlab {

// C = alpha A B + beta C.
template <class T, class Result = T>
struct Product {
  Scalar<T> alpha;
  Matrix<const T> A, B;
  Scalar<T> beta;
  Matrix<Result> C;
  bool conjugate_a = false, conjugate_b = false;

  // The same product, as C' = alpha B' A' + beta C'.
  Product transposed() const {
    return {alpha, B.transposed(), A.transposed(), beta, C.transposed(), conjugate_b, conjugate_a};
  }

  // The smaller product that yields one block of C.
  Product block(Index i, Index j, Index rows, Index cols) const {
    return {alpha,      A.block(i, 0, rows, A.cols), B.block(0, j, B.rows, cols),
            beta,       C.block(i, j, rows, cols),   conjugate_a,
            conjugate_b};
  }

  // The smaller product that adds `count` of each entry's terms, from term p on. Only the first applies beta.
  Product terms(Index p, Index count) const {
    return {alpha,
            A.block(0, p, A.rows, count),
            B.block(p, 0, count, B.cols),
            p == 0 ? beta : Scalar<T>(1),
            C,
            conjugate_a,
            conjugate_b};
  }

  // The same product, with another C.
  template <class Other>
  Product<T, Other> into(Matrix<Other> other) const {
    return {alpha, A, B, beta, other, conjugate_a, conjugate_b};
  }
};

// Products of one shape, whose matrices lie these strides apart.
struct Batch {
  Index count = 1, a_stride = 0, b_stride = 0, c_stride = 0;

  Batch transposed() const { return {count, b_stride, a_stride, c_stride}; }

  template <class T>
  Product<T> member(Product<T> first, Index index) const {
    first.A.data += index * a_stride;
    first.B.data += index * b_stride;
    first.C.data += index * c_stride;
    return first;
  }
};

}  // namespace gemmlab
