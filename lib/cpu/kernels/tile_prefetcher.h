// The prefetches that a micro-kernel makes between its multiply-adds. gemm/prefetch_schedule.h aims them.
#pragma once

#include "arguments.h"
#include "simd.h"

namespace gemmlab {
namespace {

// For a tile that is one Column high and NR columns wide.
template <class Column, int NR, Prefetch Prefetching, class T = typename Column::T>
class TilePrefetcher {
 public:
  // The micro-kernel always calls these two, and they do what Prefetching asks for.
  GEMMLAB_INLINE static void before_step(const KernelArguments<T>& arguments, const T* a,
                                         std::uintptr_t prefetch_address) {
    if constexpr (Prefetching == Prefetch::kNextB || Prefetching == Prefetch::kNextBAndOwnC)
      prefetch(prefetch_address);
    if constexpr (Prefetching == Prefetch::kAAndCBelow)
      prefetch_column<Cache::kL1>(a, arguments.prefetch.offset);
  }

  GEMMLAB_INLINE static void after_last_step(const KernelArguments<T>& arguments, const T* c) {
    if constexpr (Prefetching == Prefetch::kCBelow || Prefetching == Prefetch::kAAndCBelow) {
      GEMMLAB_UNROLL
      for (int j = 0; j < NR; ++j)
        prefetch_column<Cache::kL1>(opaque(c + j * arguments.c_col_stride), arguments.prefetch.offset);
    }
  }

  GEMMLAB_INLINE static void own_column_of_c(const KernelArguments<T>& arguments, const T* c, int j) {
    prefetch(c, j * arguments.c_col_stride);
    prefetch_column<Cache::kL2>(c, j * arguments.c_col_stride);
  }

  GEMMLAB_INLINE static void next_panel_of_a(const T* a) {
    prefetch_column<Cache::kL2>(a, Column::kMostRows);
  }

 private:
  // The cache line that holds the column's first row may be left out. It came with the column above.
  template <Cache Into>
  GEMMLAB_INLINE static void prefetch_column(const T* base, Index offset) {
    GEMMLAB_UNROLL
    for (int i = Column::kMostRows - 1; i >= 0; i -= kPerCacheLine<T>)
      prefetch<Into>(address_of(base, offset + i));
  }
};

}  // namespace
}  // namespace gemmlab
