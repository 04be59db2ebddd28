// Prefetching: asking for a cache line some time before it is needed. It never changes a result.
#pragma once

#include <gemmlab/matrix.h>

#include <cstdint>

namespace gemmlab {

constexpr int kCacheLineBytes = 64;

template <class T>
constexpr int kPerCacheLine = kCacheLineBytes / sizeof(T);

// What a micro-kernel prefetches while it multiplies.
enum class Prefetch {
  kNextB,         // the next panel of B
  kNextBAndOwnC,  // that, and the tile of C that it will update. It needs two steps of k for each column
  kCBelow,        // C, some rows below its own tile
  kAAndCBelow,    // A and C, some rows below
  kNothing,
};

// Where it prefetches, in elements from the address that it reads itself. For B, that is `offset` from the
// start of its panel, and `stride` further in each step of k. The stride is never 0.
struct PrefetchTarget {
  Index offset = 0, stride = 1;
};

// base[offset] need not exist, so no pointer to it is formed.
template <class T>
[[gnu::always_inline]] static inline std::uintptr_t address_of(const T* base, Index offset) {
  return reinterpret_cast<std::uintptr_t>(base) + offset * sizeof(T);
}

// The values are those that __builtin_prefetch takes.
enum class Cache { kL2 = 2, kL1 = 3 };

template <Cache Into = Cache::kL2>
[[gnu::always_inline]] static inline void prefetch(std::uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, int(Into));
}

template <Cache Into = Cache::kL2, class T>
[[gnu::always_inline]] static inline void prefetch(const T* base, Index offset) {
  prefetch<Into>(address_of(base, offset));
}

}  // namespace gemmlab
