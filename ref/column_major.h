#pragma once

#include <utility>

#include "testcpp/plugin/call.h"

namespace lab {

// A call as a BLAS takes it. A BLAS knows only columns, so for a row-major C it gets C' = B' A'.
struct ColumnMajorCall {
  explicit ColumnMajorCall(const Call& call)
      : transa(call.transa), transb(call.transb), a(call.a), b(call.b), c(call.c) {
    if (!c.by_rows) return;
    std::swap(a, b);
    std::swap(transa, transb);
    std::swap(m, n);
    std::swap(lda, ldb);
  }

  char transa, transb;
  Operand a, b, c;
  int m = static_cast<int>(c.rows), n = static_cast<int>(c.cols), k = static_cast<int>(a.cols);
  int lda = static_cast<int>(a.leading_dimension), ldb = static_cast<int>(b.leading_dimension),
      ldc = static_cast<int>(c.leading_dimension);
};

}  // namespace lab
