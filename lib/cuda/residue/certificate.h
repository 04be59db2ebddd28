// Decides whether the residue method is accurate enough for these very operands, and with how many moduli.
//
// Its only error comes from rounding the scaled entries to integers. That error depends on the size of a
// whole row, while the usual bound, k u |A| |B|, depends on the terms that actually meet in each entry of C.
// So the certificate compares an upper bound on the error with a lower bound on |A| |B|.
#pragma once

#include "arithmetic.h"

namespace gemmlab::cuda::residue {

const Basis& basis_of(int count);

// The certificate multiplies magnitudes at a sample of the k terms: `count` runs of kRun, `stride` apart.
struct Sample {
  static constexpr Index kRun = 128;
  Index count, stride;
};

// k is at least kRun.
Sample sample_of(Index k);

// What one pass over the operands has found.
struct Survey {
  Spread worst[2];    // of the rows of A, and of the columns of B
  int least_overlap;  // the smallest entry in the product of the sampled magnitudes
};

// The fewest moduli with which every entry provably meets the usual componentwise bound, and the typical
// error is no larger than FP64's. 0 if there are none.
int certified_moduli(const Survey& survey, Index k);

}  // namespace gemmlab::cuda::residue
