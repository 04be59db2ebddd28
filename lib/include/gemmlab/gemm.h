// libgemmlab's C++ interface, for float, double, std::complex<float>, std::complex<double> and Half.
#pragma once

#include <gemmlab/operand.h>

#include <complex>

#pragma GCC visibility push(default)
namespace gemmlab {

// Half precision, where the compiler has a type for it. Its sums are formed in float and rounded once.
#if defined(__aarch64__)
#define GEMMLAB_HAS_HALF 1
using Half = __fp16;
#elif defined(__x86_64__) && defined(__FLT16_MAX__)
#define GEMMLAB_HAS_HALF 1
using Half = _Float16;
#endif

// C = alpha A B + beta C, for views with any strides. C must not overlap A or B.
// alpha = 0 never reads A or B, and beta = 0 never reads C.
// It uses at most `max_threads` threads; 0 stands for the default that docs/library.md describes.
// Throws std::invalid_argument, with C untouched, if the shapes do not fit together.
template <class T = double>
void gemm(Scalar<T> alpha, In<T> A, In<T> B, Scalar<T> beta, Matrix<T> C, int max_threads = 0);

// `count` such products, whose matrices lie one batch stride apart.
template <class T = double>
void gemm_batched(Scalar<T> alpha, In<T> A, In<T> B, Scalar<T> beta, Matrix<T> C, Index c_batch_stride,
                  Index count, int max_threads = 0);

// gemm() with fewer multiplications, for large matrices. Its error is bounded only by the largest entries of
// A and of B, so an entry of C that is made of much smaller ones may have no right digit.
void gemm_strassen(double alpha, Matrix<const double> A, Matrix<const double> B, double beta,
                   Matrix<double> C, int max_threads = 0);

// The kernels in use: "avx512", "avx2", "neon" or "generic".
const char* instruction_set();

}  // namespace gemmlab
#pragma GCC visibility pop
