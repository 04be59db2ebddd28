// How many threads a product gets, and which part of C each takes.
#pragma once

#include "kernels/table.h"

namespace gemmlab {

// C is cut into a grid of parts of this size.
struct Part {
  Index rows, cols;
  int threads;
};

// How many threads `count` products of this size can keep busy.
int useful_threads(Index m, Index n, Index k, Index count, const TileShape& tile, int max_threads);

// The grid in which the slowest part ends earliest.
Part share_out(Index m, Index n, Index k, const TileShape& tile, int max_threads);

}  // namespace gemmlab
