#include "partition.h"

#include <algorithm>

namespace gemmlab {
namespace {

// Vector multiply-adds that make a thread worth its while.
constexpr double kSmallestShare = 12'000;
// And those that fit in the time it takes two cores to pass a cache line back and forth.
constexpr Index kLineFight = 400;
// And those that make a piece worth its own pass over A and B.
constexpr double kSmallestPiece = 40'000;
constexpr int kMostPieces = 12;

double work_in(Index m, Index n, Index k, const TileShape& tile) {
  return double(ceil_div(m, tile.lanes) * (tile.is_real ? 1 : 2)) * double(n) * double(k);
}

// Cuts off about a third, in the way that has less of A and B read twice, and returns it.
Region take_third(Region& rest, const TileShape& tile) {
  Region third = rest;
  if (rest.rows >= 2 * tile.mr && 2 * rest.rows > rest.cols) {
    third.rows = round_up(rest.rows / 3, tile.mr);
    rest.i += third.rows, rest.rows -= third.rows;
  } else {
    third.cols = std::min(round_up(ceil_div(rest.cols, 3), tile.nr), rest.cols);
    rest.j += third.cols, rest.cols -= third.cols;
  }
  return third;
}

}  // namespace

Region Part::of_thread(int thread, Index m, Index n) const {
  const Index parts_down = ceil_div(m, rows), i = thread % parts_down * rows, j = thread / parts_down * cols;
  return {i, j, std::min(rows, m - i), std::min(cols, n - j)};
}

int useful_threads(Index m, Index n, Index k, Index count, const TileShape& tile, int max_threads) {
  if (max_threads == 1) return 1;
  const double work = work_in(m, n, k, tile) * double(count);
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
  double piece = work_in(best.rows, best.cols, k, tile);
  while (best.pieces < kMostPieces && (piece *= 2.0 / 3) >= kSmallestPiece) ++best.pieces;
  return best;
}

Region piece_of(Region part, int piece, int pieces, const TileShape& tile) {
  for (int earlier = 0; earlier < piece; ++earlier) take_third(part, tile);
  return piece + 1 < pieces ? take_third(part, tile) : part;
}

}  // namespace gemmlab
