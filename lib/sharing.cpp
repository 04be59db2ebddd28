#include "sharing.h"

#include <algorithm>

namespace gemmlab {
namespace {

// Vector multiply-adds that make a thread worth its while.
constexpr double kSmallestShare = 12'000;
// And those that fit in the time it takes two cores to pass a cache line back and forth.
constexpr Index kLineFight = 400;

}  // namespace

int useful_threads(Index m, Index n, Index k, Index count, const TileShape& tile, int max_threads) {
  if (max_threads == 1) return 1;
  const double work =
      double(ceil_div(m, tile.lanes) * (tile.is_real ? 1 : 2)) * double(n) * double(k) * double(count);
  return static_cast<int>(std::clamp<double>(work / kSmallestShare, 1, max_threads));
}

Part share_out(Index m, Index n, Index k, const TileShape& tile, int max_threads) {
  Part best{m, n, 1};
  const int threads = useful_threads(m, n, k, 1, tile, max_threads);
  if (threads == 1) return best;
  // For each step of k, a part costs its area, plus fetching its rows of A and its columns of B.
  // Parts above one another also fight over a cache line in each column of C.
  const Index fight = kLineFight * tile.lanes / k;
  const auto cost = [&](Index rows, Index cols) {
    return rows * cols + tile.lanes * (2 * rows + cols) + (rows < m ? fight * cols : 0);
  };
  for (Index down = 1; down <= threads; ++down) {
    const Index rows = round_up(ceil_div(m, down), tile.lanes),
                cols = round_up(ceil_div(n, threads / down), tile.nr);
    if (cost(rows, cols) < cost(best.rows, best.cols))
      best = {rows, cols, static_cast<int>(ceil_div(m, rows) * ceil_div(n, cols))};
  }
  return best;
}

}  // namespace gemmlab
