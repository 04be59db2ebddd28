// The rules for arguments that the CUDA and the OpenCL libraries share. A view is any type that has rows,
// cols, row_stride and col_stride.
#pragma once

#include "batch_overlap.h"
#include "shape_check.h"

namespace gemmlab {

// Why these views do not describe `count` products C = A B, or null if they do.
template <class In, class Out>
const char* fault_in_shapes(const In& A, const In& B, const Out& C, Index count) {
  if (const char* fault = shape_fault(A, B, C, count)) return fault;
  const bool has_entries = C.rows > 0 && C.cols > 0 && count > 0;
  if (has_entries && overlaps_itself({C.rows, C.row_stride}, {C.cols, C.col_stride}))
    return "C overlaps itself";
  return nullptr;
}

// With alpha = 0 or k = 0 a call only scales C. This sets both to 0, so that no kernel reads A or B, and an
// infinite alpha does not meet an empty sum.
template <class Scalar, class In>
void drop_unused_terms(Scalar& alpha, In& A, In& B) {
  if (alpha != Scalar(0) && A.cols > 0) return;
  alpha = 0;
  A.cols = B.rows = 0;
}

// Whether a call has nothing to do, once its unused terms are dropped.
template <class Scalar, class Out>
bool leaves_c_alone(Scalar alpha, Scalar beta, const Out& C, Index count) {
  return C.rows == 0 || C.cols == 0 || count == 0 || (alpha == Scalar(0) && beta == Scalar(1));
}

// How many consecutive products one launch may take. Launches run in order, but the products in one do not.
template <class Out>
Index products_per_launch(const Out& C, Index batch_stride, Index count) {
  return independent_products({C.rows, C.row_stride}, {C.cols, C.col_stride}, {count, batch_stride});
}

// Whether the neighbours in memory are along a row. The stride of a side of length 1 means nothing.
template <class View>
bool lies_by_rows(const View& X) {
  return X.cols > 1 && (X.rows == 1 || std::abs(X.col_stride) < std::abs(X.row_stride));
}

}  // namespace gemmlab
