// How many levels of Strassen to use, and how to cut a product to fit the workspace. It needs no GPU.
#pragma once

#include <gemmlab/matrix.h>

#include <optional>

namespace gemmlab::cuda::residue {

constexpr int kMostLevels = 2;

// The INT8 kernel works on whole squares of this side, kStep terms at a time. Beyond kLongestSum they would
// overflow.
constexpr Index kSquare = 256, kStep = 128, kLongestSum = (Index{1} << 17) - kStep;

struct Pieces {
  int levels, moduli;
  Index m, n, k;  // of one Strassen block of one piece, with padding

  Index planes() const;
  Index bytes() const { return planes() * (m * k + n * k + m * n); }
};

// The fastest way within `bytes`, if any fits.
std::optional<Pieces> plan_pieces(Index m, Index n, Index k, int moduli, Index bytes);

// Whether that is clearly faster than the FP64 kernel, on an H100.
bool beats_fp64(const Pieces& pieces, Index m, Index n, Index k);

}  // namespace gemmlab::cuda::residue
