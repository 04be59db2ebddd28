// A kernel for one real row of C, which would leave most lanes of the micro-kernel's vectors idle. Here the
// vector runs along the row.
#pragma once

#include "arguments.h"
#include "simd.h"

namespace gemmlab {
namespace {

// B's rows are contiguous, and at most one vector wide. Four sums take turns, because each multiply-add
// must wait for the one before it on the same sum.
template <class T, int Bytes>
void row_kernel(const KernelArguments<T>& __restrict arguments, const T* a, const T* b, T* c, Index cols) {
  using V = Vector<T, Bytes>;
  constexpr int kTurns = 4;
  V sums[kTurns] = {};
  const auto add_terms = [&](const auto& read) GEMMLAB_LAMBDA {
    const auto add_term = [&](int turn, Index p) GEMMLAB_LAMBDA {
      sums[turn] = multiply_add(broadcast<V>(a[p]), read(b + p * arguments.b_k_stride), sums[turn]);
    };
    Index p = 0;
    for (; p + kTurns <= arguments.k; p += kTurns) {
      GEMMLAB_UNROLL
      for (int turn = 0; turn < kTurns; ++turn) add_term(turn, p + turn);
    }
    for (; p < arguments.k; ++p) add_term(0, p);
  };
  if (cols == Bytes / sizeof(T)) {
    add_terms([](const T* row) GEMMLAB_LAMBDA { return load<V>(row); });
  } else {
    add_terms([&](const T* row) GEMMLAB_LAMBDA {
      return gather<V, sizeof(T)>([&](int j) GEMMLAB_LAMBDA { return row + (j < cols ? j : 0); });
    });
  }
  const V totals = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  for (Index j = 0; j < cols; ++j, c += arguments.c_col_stride)
    *c = arguments.beta == T(0) ? arguments.alpha * totals[j]
                                : arguments.alpha * totals[j] + arguments.beta * *c;
}

}  // namespace
}  // namespace gemmlab
