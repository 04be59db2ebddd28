// The check that every library's C++ calls make of their arguments' shapes.
#pragma once

#include <gemmlab/matrix.h>

namespace gemmlab {

// What is wrong with `count` products C = A B, or null if nothing is. A view is anything with rows and cols.
template <class ViewOfA, class ViewOfB, class ViewOfC>
constexpr const char* shape_fault(const ViewOfA& A, const ViewOfB& B, const ViewOfC& C, Index count = 1) {
  if (C.rows < 0 || C.cols < 0 || A.cols < 0 || count < 0) return "a size is negative";
  if (A.rows != C.rows || B.cols != C.cols || A.cols != B.rows)
    return "the shapes of A, B and C do not fit together";
  return nullptr;
}

}  // namespace gemmlab
