// How the level-3 algorithms cut up their work. No cut depends on the number of threads, so no bit does.
#pragma once

#include <cstdlib>
#include <memory>

#include "lib/cpu/base/machine.h"
#include "lib/cpu/gemm/multiply.h"
#include "lib/cpu/gemm/partition.h"
#include "lib/cpu/threads/thread_count.h"
#include "lib/cpu/threads/thread_pool.h"

namespace gemmlab {

// A triangle this small has rectangles too small to share out. So the other dimension is cut into chunks that
// fit in L2 beside it, and the threads take those.
constexpr Index kInCache = 192;

// Near the middle, and where whole tiles end.
inline Index first_half(Index size) { return round_up(size / 2, size > 96 ? 48 : size > 48 ? 24 : 16); }

// Calls use(first) for each chunk of `length`, which is m x chunk x k of work.
template <class T, class Use>
void for_each_chunk(Index length, Index chunk, Index m, Index k, const Use& use) {
  if (length <= chunk) return use(0);
  const Index chunks = ceil_div(length, chunk);
  const int most = static_cast<int>(std::min<Index>(chunks, allowed_threads(0)));
  const int threads = useful_threads(m, length, k, 1, chosen_instruction_set().kernels<T>().shape, most);
  const Index share = ceil_div(chunks, threads);
  parallel_for(threads, static_cast<int>(share), [&](int thread, int piece) {
    const Index index = chunks * thread / threads + piece;
    if (index < chunks * (thread + 1) / threads) use(index * chunk);
  });
}

// Like OnStack, for a larger matrix. It is false if memory has run out, and every algorithm can do without.
template <class T>
class OnHeap {
 public:
  OnHeap(Index rows, Index cols)
      : memory_(static_cast<T*>(std::aligned_alloc(64, padded_length<T>(rows) * cols * sizeof(T))),
                std::free) {}
  explicit operator bool() const { return memory_ != nullptr; }
  Matrix<T> view(Index rows, Index cols) const {
    return column_major(memory_.get(), rows, cols, padded_length<T>(rows));
  }

 private:
  std::unique_ptr<T, void (*)(void*)> memory_;
};

}  // namespace gemmlab
