// Kernels for the fringe: a few real rows of C, which would leave most lanes of the micro-kernel's vectors
// idle. Here the vectors run whichever way B is contiguous: along k, or along a row. A's rows are contiguous,
// and a_k_stride apart.
#pragma once

#include "arguments.h"
#include "simd.h"

namespace gemmlab {
namespace {

template <class T>
GEMMLAB_INLINE void update_entry(const KernelArguments<T>& arguments, T sum, T& entry) {
  entry = arguments.beta == T(0) ? arguments.alpha * sum : arguments.alpha * sum + arguments.beta * entry;
}

// B's columns are contiguous, so each entry of C is a dot product.
template <class T, int Bytes, int Rows, int Cols>
void dot_kernel(const KernelArguments<T>& __restrict arguments, const T* a, const T* b, T* c) {
  using V = Vector<T, Bytes>;
  constexpr Index kLanes = Bytes / sizeof(T);
  V sums[Cols * Rows] = {};
  const auto add_terms = [&](const auto& read) GEMMLAB_LAMBDA {
    V of_a[Rows];
    GEMMLAB_UNROLL
    for (int i = 0; i < Rows; ++i) of_a[i] = read(a + i * arguments.a_k_stride);
    GEMMLAB_UNROLL
    for (int j = 0; j < Cols; ++j) {
      const V of_b = in_register(read(b + j * arguments.b_col_stride));
      GEMMLAB_UNROLL
      for (int i = 0; i < Rows; ++i) sums[j * Rows + i] = multiply_add(of_a[i], of_b, sums[j * Rows + i]);
    }
  };
  Index p = 0;
  for (; p + kLanes <= arguments.k; p += kLanes)
    add_terms([&](const T* run) GEMMLAB_LAMBDA { return load<V>(run + p); });
  // The last vector overlaps the one before it, so the terms that it repeats are cleared.
  if (const int repeated = p + kLanes - arguments.k; p > 0 && p < arguments.k) {
    add_terms([&](const T* run)
                  GEMMLAB_LAMBDA { return without_first(load<V>(run + arguments.k - kLanes), repeated); });
    p = arguments.k;
  }
  add_up_lanes<Cols * Rows>(sums);
  T totals[Cols * Rows + kLanes];
  GEMMLAB_UNROLL
  for (int first = 0; first < Cols * Rows; first += kLanes) store(totals + first, sums[first / kLanes]);
  for (; p < arguments.k; ++p) {  // only if k is less than a vector
    for (int s = 0; s < Cols * Rows; ++s)
      totals[s] += a[s % Rows * arguments.a_k_stride + p] * b[s / Rows * arguments.b_col_stride + p];
  }
  for (Index j = 0; j < Cols; ++j, c += arguments.c_col_stride) {
    GEMMLAB_UNROLL
    for (int i = 0; i < Rows; ++i) update_entry(arguments, totals[j * Rows + i], c[i]);
  }
}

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
  for (Index j = 0; j < cols; ++j) update_entry(arguments, totals[j], c[j * arguments.c_col_stride]);
}

}  // namespace
}  // namespace gemmlab
