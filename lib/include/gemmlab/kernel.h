// The one header a rung needs. A file that defines gemm() is a kernel, and ./test_gemm runs it.
#pragma once

#include <gemmlab/matrix.h>

using gemmlab::ceil_div;
using gemmlab::Index;
using gemmlab::Matrix;
using gemmlab::round_up;

// C = alpha A B + beta C, where A is m x k, B is k x n and C is m x n.
// Any size may be zero, and the matrices may have any strides and alignment.
// When beta is 0, C may hold NaN, so it must not be read.
void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C);

// How many threads gemm() may use: ./test_gemm's --threads.
int thread_count();

// For a CUDA rung that needs a newer card: 80 stands for 8.0. On an older one the rung is skipped.
void require_compute_capability(int capability);
