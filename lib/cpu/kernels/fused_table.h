// An instruction set's functions for Strassen's method, in double precision.
#pragma once

#include "lib/cpu/base/fitted.h"

namespace gemmlab {

// A weighted sum of blocks of one matrix, whose columns are contiguous.
template <class T>
struct BlockSum {
  static constexpr int kMost = 4;
  int count = 0;
  T* first[kMost];
  double weights[kMost];
  Index col_stride;
};

// How a block's k terms are multiplied. For p below `pairs`, terms p and pairs + p go through Winograd's
// inner product, beside the plain term 2 pairs + p. The rest are plain. `pairs` is a whole number of vectors.
struct Terms {
  static constexpr Index kMost = fitted::kStrassenKcSteps;
  static constexpr Index kPitch = kMost + 8;  // a packed column of B has one more cache line, for its sum
  Index k, pairs;
};

struct FusedKernels {
  Index mr, nr;
  bool has_pairs;  // whether the registers leave room for them
  // A packed panel of A takes (k + 1) mr numbers. k is at least a vector.
  void (*pack_a)(const BlockSum<const double>& A, Index rows, Terms terms, double* buffer);
  void (*pack_b)(const BlockSum<const double>& B, Index cols, Terms terms, double* buffer);
  // Adds the product of two panels to the tile `corner` elements into each block of C, and prefetches from
  // b[b_ahead] on.
  void (*multiply)(const double* a, const double* b, Terms terms, const BlockSum<double>& C, Index corner,
                   Index b_ahead);
  // Of a run of at least a vector. Infinite or NaN if any entry is.
  double (*largest_magnitude)(const double* run, Index length);
};

}  // namespace gemmlab
