// How many threads a product gets, and which part of C each takes.
#pragma once

#include "lib/cpu/kernels/table.h"

namespace gemmlab {

// A rectangle of C.
struct Region {
  Index i, j, rows, cols;
};

// C is cut into a grid of parts of this size, one for each thread. Cores that share their hardware or differ
// in design are not equally fast. So each part can be cut into pieces, which a faster thread may take over.
struct Part {
  Index rows, cols;
  int threads, pieces = 1;

  Region of_thread(int thread, Index m, Index n) const;
};

// How many threads `count` products of this size can keep busy.
int useful_threads(Index m, Index n, Index k, Index count, const TileShape& tile, int max_threads);

// The grid in which the slowest part ends earliest.
Part share_out(Index m, Index n, Index k, const TileShape& tile, int max_threads);

// Each piece but the last is a third of what is left: large pieces are efficient, and small ones end
// together. It may be empty.
Region piece_of(Region part, int piece, int pieces, const TileShape& tile);

}  // namespace gemmlab
