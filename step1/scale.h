#pragma once

#include <gemmlab/kernel.h>

// C = beta C. Once this is done, a kernel only has to add to C, in as many pieces as it likes.
inline void scale(double beta, Matrix<double> C) {
  // Exercise: scale every entry. When beta is 0, C may hold NaN, and must still become 0.
  if (beta == 1) return;
  for (Index j = 0; j < C.cols; ++j) {
    for (Index i = 0; i < C.rows; ++i) C(i, j) = beta == 0 ? 0 : beta * C(i, j);
  }
}
