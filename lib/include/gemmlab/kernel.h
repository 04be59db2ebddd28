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

// How a block of A, or a transposed block of B, lies in its buffer: in panels of `height` rows, one after
// another, the last filled up with zeros.
struct Panels {
  int height = 0;        // MR for A, NR for B
  bool by_rows = false;  // within a panel: row after row, instead of column after column

  // Where entry (i, p) of a block with k columns goes.
  Index index(Index i, Index p, Index k) const {
    return by_rows ? i * k + p : i / height * height * k + p * height + i % height;
  }
};

// The parts of a packed kernel. Those that are not written yet stay null.
struct Parts {
  using Pack = void(Matrix<const double> block, double* buffer);
  // C += alpha a b. A micro-kernel gets one panel of each, and a macro-kernel whole blocks.
  using Multiply = void(Index k, double alpha, const double* a, const double* b, Matrix<double> C);

  Panels a, b;
  Pack *pack_a = nullptr, *pack_b = nullptr;
  Multiply *micro_kernel = nullptr, *macro_kernel = nullptr;
};

// Optional. If a kernel defines this, ./test_gemm checks each part alone.
Parts kernel_parts();

// A right micro-kernel for the macro-kernel in kernel_parts() to call. Anywhere else it does nothing.
Parts::Multiply given_micro_kernel;

namespace gemmlab {
enum class Method {
  kPlain,
  kEffective,  // it does other arithmetic than 2mnk flops, so its rate is only effective
  kNormwise,   // that, and its error bound is only normwise: the checks that need more are left out
};
}

// Optional. The table says so if it is not kPlain.
gemmlab::Method kernel_method();

// For a CUDA rung that needs a newer card: 80 stands for 8.0. On an older one the rung is skipped.
void require_compute_capability(int capability);
