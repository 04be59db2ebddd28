#include "partition.h"

#include <algorithm>

#include "cost_model.h"

namespace gemmlab {
namespace {

using namespace fitted;

// Cuts a chunk off `rest`, in the way that has less of A and B read twice.
Region take_chunk(Region& rest, const TileShape& tile) {
  Region chunk = rest;
  if (rest.rows >= 2 * tile.mr && rest.rows > kRowCutHeightPerWidth.of(rest.cols)) {
    chunk.rows = round_up(rest.rows / kRestPerChunk, tile.mr);
    rest.i += chunk.rows;
    rest.rows -= chunk.rows;
  } else {
    chunk.cols = std::min(round_up(ceil_div(rest.cols, kRestPerChunk), tile.nr), rest.cols);
    rest.j += chunk.cols;
    rest.cols -= chunk.cols;
  }
  return chunk;
}

// As many as leave the last one worth its while.
int count_chunks(double vector_madds) {
  constexpr double kLeftByACut = double(kRestPerChunk - 1) / kRestPerChunk;
  int chunks = 1;
  for (double rest = vector_madds * kLeftByACut; rest >= kLeastChunkVectorMadds && chunks < kMostChunks;
       rest *= kLeftByACut) {
    ++chunks;
  }
  return chunks;
}

}  // namespace

Region Partition::share_of(int thread, Index m, Index n) const {
  const Index shares_down = ceil_div(m, rows);
  const Index i = thread % shares_down * rows, j = thread / shares_down * cols;
  return {i, j, std::min(rows, m - i), std::min(cols, n - j)};
}

Partition best_partition(Index m, Index n, Index k, const TileShape& tile, int max_threads) {
  Partition best{m, n, 1};
  const int threads = cost_model::useful_threads(m, n, k, 1, tile, max_threads);
  if (threads == 1) return best;
  Index least_cost = cost_model::share_madds(m, n, m, k, tile);
  // Try each grid of `down` x `across` shares.
  for (Index down = 1; down <= threads; ++down) {
    const Index across = threads / down;
    const Index rows = round_up(ceil_div(m, down), tile.lanes), cols = round_up(ceil_div(n, across), tile.nr);
    const Index cost = cost_model::share_madds(rows, cols, m, k, tile);
    if (cost >= least_cost) continue;
    least_cost = cost;
    best = {rows, cols, static_cast<int>(ceil_div(m, rows) * ceil_div(n, cols))};
  }
  best.chunks = count_chunks(cost_model::vector_madds(best.rows, best.cols, k, tile));
  return best;
}

Region chunk_of(Region share, int chunk, int chunks, const TileShape& tile) {
  for (int earlier = 0; earlier < chunk; ++earlier) take_chunk(share, tile);
  return chunk + 1 < chunks ? take_chunk(share, tile) : share;
}

}  // namespace gemmlab
