// How the level-3 algorithms cut up their work. No cut depends on the number of threads, so no bit does.
#pragma once

#include <algorithm>

#include "lib/cpu/gemm/cost_model.h"
#include "lib/cpu/kernels/dispatch.h"
#include "lib/cpu/threads/thread_count.h"
#include "lib/cpu/threads/thread_pool.h"

namespace gemmlab {

// Where to halve a triangle: near the middle, and where whole tiles end.
inline Index first_half(Index size) {
  const auto [coarse, medium, fine] = fitted::kHalvingRows;
  return round_up(size / 2, size > 2 * coarse ? coarse : size > 2 * medium ? medium : fine);
}

// Cuts `length` into chunks, and calls use(first) for each on some thread. One is m x chunk x k of work.
template <class T, class Use>
void for_each_chunk(Index length, Index chunk, Index m, Index k, const Use& use) {
  if (length <= chunk) return use(0);
  const Index chunks = ceil_div(length, chunk);
  const int most = static_cast<int>(std::min<Index>(chunks, allowed_threads(0)));
  const TileShape& tile = chosen_instruction_set().kernels<T>().shape;
  const int threads = cost_model::useful_threads(m, length, k, 1, tile, most);
  parallel_for(threads, static_cast<int>(ceil_div(chunks, threads)), [&](int thread, int nth) {
    const Index index = chunks * thread / threads + nth;
    if (index < chunks * (thread + 1) / threads) use(index * chunk);
  });
}

}  // namespace gemmlab
