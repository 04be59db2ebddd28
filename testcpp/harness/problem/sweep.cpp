#include "sweep.h"

#include <gemmlab/cpus.h>

#include <algorithm>
#include <future>
#include <vector>

namespace lab {

void in_parallel(Index count, Index cost_each, const std::function<void(Index, Index)>& work) {
  constexpr Index kCheapestPiece = 1 << 20;
  static const int cpus = gemmlab::usable_cpus();
  const Index pieces = std::clamp<Index>(count * cost_each / kCheapestPiece, 1, cpus);
  std::vector<std::future<void>> helpers;
  for (Index piece = 1; piece < pieces; ++piece) {
    helpers.push_back(std::async(work, count * piece / pieces, count * (piece + 1) / pieces));
  }
  work(0, count / pieces);
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace lab
