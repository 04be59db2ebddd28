// libgemmlab's C++ interface.
#pragma once

#include <gemmlab/matrix.h>

#pragma GCC visibility push(default)
namespace gemmlab {

// C = alpha A B + beta C, for views with any strides. C must not overlap A or B.
// alpha = 0 never reads A or B, and beta = 0 never reads C.
// It uses at most `max_threads` threads; 0 stands for the default that docs/library.md describes.
// Throws std::invalid_argument, with C untouched, if the shapes do not fit together.
void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C,
          int max_threads = 0);

// The kernels in use: "avx512", "avx2", "neon" or "generic".
const char* instruction_set();

}  // namespace gemmlab
#pragma GCC visibility pop
