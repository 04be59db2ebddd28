// Kernels whose vectors run along k, for real numbers. A's rows and B's columns are contiguous, so each entry
// of C is a dot product. No lane is idle however few rows C has, but each entry must add up its lanes at the
// end.
#pragma once

#include "arguments.h"
#include "simd.h"

namespace gemmlab {
namespace {

// The terms of a row or column from p up to k, which are fewer than a vector. The other lanes hold zeros.
template <class V, class T>
GEMMLAB_INLINE V load_last_terms(const T* line, Index p, Index k) {
  constexpr int kLanes = sizeof(V) / sizeof(T);
  if (kHasMasks<V> || k < kLanes) return load_first_lanes<V>(line + p, k - p);
  // The last vector overlaps the one before it, so the terms that it repeats are cleared.
  return without_first(load<V>(line + k - kLanes), kLanes - (k - p));
}

// Adds up the lanes of each entry's sums, and sets the first `cols` columns of the tile to alpha total + beta
// C.
template <int Rows, int Cols, class T, class V>
GEMMLAB_INLINE void update_from_lanes(const KernelArguments<T>& arguments, V (&sums)[Rows * Cols], T* c,
                                      Index cols = Cols) {
  constexpr int kLanes = sizeof(V) / sizeof(T), kEntries = Rows * Cols;
  add_up_lanes<kEntries>(sums);
  T totals[kEntries + kLanes];
  GEMMLAB_UNROLL
  for (int first = 0; first < kEntries; first += kLanes)
    store(totals + first, sums[first / kLanes] * arguments.alpha);
  const T* const in_memory = opaque(totals);  // loading them is quicker than taking the vectors apart

  const auto for_each_entry = [&](const auto& update) GEMMLAB_LAMBDA {
    GEMMLAB_UNROLL
    for (int j = 0; j < Cols; ++j) {
      if (j == cols) return;
      GEMMLAB_UNROLL
      for (int i = 0; i < Rows; ++i) update(c[i * arguments.c_row_stride], in_memory[j * Rows + i]);
      c = opaque(c + arguments.c_col_stride);
    }
  };
  const T beta = arguments.beta;
  if (beta == T(0)) return for_each_entry([](T& entry, T total) GEMMLAB_LAMBDA { entry = total; });
  for_each_entry([&](T& entry, T total) GEMMLAB_LAMBDA { entry = total + beta * entry; });
}

// `count` tiles of Rows x Cols entries, side by side.
template <class T, int Bytes, int Rows, int Cols>
void dot_kernel(const KernelArguments<T>& __restrict arguments, const T* a, const T* b, T* c, Index count) {
  using V = Vector<T, Bytes>;
  constexpr Index kLanes = Bytes / sizeof(T);
  const Index k = arguments.k;
  for (; count > 0; --count, b += Cols * arguments.b_col_stride, c += Cols * arguments.c_col_stride) {
    V sums[Rows * Cols] = {};
    const auto add_terms = [&](const auto& read) GEMMLAB_LAMBDA {
      V of_a[Rows];
      GEMMLAB_UNROLL
      for (int i = 0; i < Rows; ++i) of_a[i] = in_register(read(a + i * arguments.a_row_stride));
      GEMMLAB_UNROLL
      for (int j = 0; j < Cols; ++j) {
        const V of_b = in_register(read(b + j * arguments.b_col_stride));
        GEMMLAB_UNROLL
        for (int i = 0; i < Rows; ++i) sums[j * Rows + i] = multiply_add(of_a[i], of_b, sums[j * Rows + i]);
      }
    };
    Index p = 0;
    for (; p + kLanes <= k; p += kLanes)
      add_terms([&](const T* line) GEMMLAB_LAMBDA { return load<V>(line + p); });
    if (p < k) add_terms([&](const T* line) GEMMLAB_LAMBDA { return load_last_terms<V>(line, p, k); });
    update_from_lanes<Rows, Cols>(arguments, sums, c);
  }
}

// One long dot product, before its lanes are added up. As in interleaved_kernel.h, four sums take turns.
template <class V, class T>
GEMMLAB_INLINE V long_dot_product(const T* a, const T* b, Index k) {
  constexpr Index kLanes = sizeof(V) / sizeof(T), kCopies = 4;
  V sums[kCopies] = {};
  const auto plus_terms = [&](V sum, Index p)
                              GEMMLAB_LAMBDA { return multiply_add(load<V>(a + p), load<V>(b + p), sum); };
  Index p = 0;
  for (; p + kCopies * kLanes <= k; p += kCopies * kLanes) {
    GEMMLAB_UNROLL
    for (int copy = 0; copy < kCopies; ++copy) sums[copy] = plus_terms(sums[copy], p + copy * kLanes);
  }
  for (; p + kLanes <= k; p += kLanes) sums[0] = plus_terms(sums[0], p);
  if (p < k) sums[1] = multiply_add(load_last_terms<V>(a, p, k), load_last_terms<V>(b, p, k), sums[1]);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// One row of C, `cols` long. B is read once, and one column after another comes from L2 faster than several
// side by side.
template <class T, int Bytes>
void long_dot_kernel(const KernelArguments<T>& __restrict arguments, const T* a, const T* b, T* c,
                     Index cols) {
  using V = Vector<T, Bytes>;
  constexpr int kAddedUpTogether = 4;
  for (; cols > 0; cols -= kAddedUpTogether, c += kAddedUpTogether * arguments.c_col_stride) {
    V sums[kAddedUpTogether] = {};
    for (int j = 0; j < kAddedUpTogether && j < cols; ++j, b += arguments.b_col_stride)
      sums[j] = long_dot_product<V>(a, b, arguments.k);
    update_from_lanes<1, kAddedUpTogether>(arguments, sums, c, cols);
  }
}

}  // namespace
}  // namespace gemmlab
