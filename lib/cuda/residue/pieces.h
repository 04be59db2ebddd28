// The residue method's planner. The planes of a large product may not fit in the workspace, so the product is
// cut into pieces that are done one after another. This chooses the pieces' size, and how many levels of
// Strassen's method each uses. It needs no GPU.
#pragma once

#include <gemmlab/matrix.h>

#include <optional>

#include "lib/cuda/shapes.h"

namespace gemmlab::cuda::residue {

constexpr int kMostLevels = 2;

// The INT8 kernel works on whole tiles of C, kStepTerms terms at a time. A sum of more than kLongestSum
// products of bytes could overflow 32 bits.
constexpr Index kStepTerms = kWgmmaStepBytes, kLongestSum = (Index{1} << 17) - kStepTerms;

struct Pieces {
  int levels, moduli;
  Index m, n, k;  // of one Strassen block of one piece, with padding

  Index planes() const;
  Index bytes() const { return planes() * (m * k + n * k + m * n); }
};

// The fastest way within `bytes`, if any fits.
std::optional<Pieces> plan_pieces(Index m, Index n, Index k, int moduli, Index bytes);

// Whether these pieces are clearly faster than the FP64 kernel, on an H100.
bool beats_fp64(const Pieces& pieces, Index m, Index n, Index k);

}  // namespace gemmlab::cuda::residue
