// Random matrices for the library's tests.
#pragma once

#include <gemmlab/matrix.h>

#include <vector>

#include "testcpp/harness/random.h"

namespace gemmlab::test {

enum class Storage { kColumns, kRows, kGaps, kBackwards };

// Owns exactly the memory that its view spans, so that the address sanitizer sees any access beyond.
class Owned {
 public:
  // Small integers, for which every order of summation gives the same result.
  Owned(Index rows, Index cols, lab::Random& random, Storage storage = Storage::kColumns, Index padding = 0)
      : shape_{nullptr, rows, cols, storage == Storage::kGaps ? 2 : 1, 0} {
    shape_.col_stride = rows * shape_.row_stride + padding;
    if (storage == Storage::kRows) shape_ = row_major<double>(nullptr, rows, cols, cols + padding);
    const Index last = (rows - 1) * shape_.row_stride + (cols - 1) * shape_.col_stride;
    values.resize(rows > 0 && cols > 0 ? last + 1 : 0);
    for (double& value : values) value = double(random.between(-9, 9));
    if (storage == Storage::kBackwards && !values.empty()) {
      first_ = (cols - 1) * shape_.col_stride;
      shape_.col_stride = -shape_.col_stride;
    }
  }

  static Owned any_storage(Index rows, Index cols, lab::Random& random) {
    const Storage storage = random.one_of({Storage::kColumns, Storage::kColumns, Storage::kRows,
                                           Storage::kRows, Storage::kGaps, Storage::kBackwards});
    return {rows, cols, random, storage, random.one_of<Index>({0, 0, 1, 5})};
  }

  // Values whose sums round, so that their order shows.
  Owned& inexact() {
    for (double& value : values) value /= 7;
    return *this;
  }

  Matrix<double> view() {
    return {values.data() + first_, shape_.rows, shape_.cols, shape_.row_stride, shape_.col_stride};
  }

  std::vector<double> values;

 private:
  Matrix<double> shape_;
  Index first_ = 0;
};

// All of C's memory after the product, gaps included.
inline std::vector<double> by_definition(double alpha, Matrix<const double> A, Matrix<const double> B,
                                         double beta, Owned C) {
  const Matrix<double> c = C.view();
  for (Index j = 0; j < c.cols; ++j) {
    for (Index i = 0; i < c.rows; ++i) {
      double sum = 0;
      for (Index p = 0; p < A.cols; ++p) sum += A(i, p) * B(p, j);
      c(i, j) = alpha * sum + (beta == 0 ? 0 : beta * c(i, j));
    }
  }
  return C.values;
}

}  // namespace gemmlab::test
