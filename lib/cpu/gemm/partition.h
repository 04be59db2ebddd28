// How C is divided among threads.
//
// Each thread gets one rectangle of C, its share. No two write the same entry, so they need no lock, and each
// entry is summed in the same order as on one thread. But cores are not always equally fast. So a share can
// be cut into chunks, which a thread that has finished its own may steal.
#pragma once

#include "lib/cpu/kernels/table.h"

namespace gemmlab {

// A rectangle of C.
struct Region {
  Index i, j, rows, cols;
};

// A grid of shares of rows x cols. Those at the edges of C may be smaller.
struct Partition {
  Index rows, cols;
  int threads;
  int chunks = 1;  // the most that a share is worth cutting into

  Region share_of(int thread, Index m, Index n) const;
};

// The grid whose largest share ends earliest.
Partition best_partition(Index m, Index n, Index k, const TileShape& tile, int max_threads);

// Each chunk but the last is a third of what is left: large chunks are efficient, and small ones let the
// threads end together. A chunk may have no columns.
Region chunk_of(Region share, int chunk, int chunks, const TileShape& tile);

}  // namespace gemmlab
