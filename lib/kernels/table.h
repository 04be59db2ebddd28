// All that the rest of the library knows about an instruction set: a table of functions.
#pragma once

#include <gemmlab/matrix.h>

#include <cstdint>
#include <span>
#include <type_traits>

namespace gemmlab {

constexpr int kMaxTileVectors = 4, kMaxTileCols = 8, kMaxTileRows = 64;
constexpr int kMaxTileBytes = kMaxTileVectors * kMaxTileCols * 64;

// Elements in a cache line.
template <class T>
constexpr int kLine = 64 / sizeof(T);

// A hint to fetch base[offset] into L2. It need not exist, so no pointer to it is formed.
template <class T>
[[gnu::always_inline]] static inline void prefetch(const T* base, Index offset) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(base) + offset * sizeof(T);
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // NOLINT(performance-no-int-to-ptr)
}

// The micro-kernel's arguments: C = alpha A B + beta C for one tile of C.
// The columns of A and of C are contiguous. All else is a stride, so operands need not be packed.
template <class T>
struct Tile {
  Index rows = 0, k = 0;  // at least 1
  const T* a = nullptr;
  Index a_k_stride = 0;
  const T* b = nullptr;
  Index b_k_stride = 0, b_col_stride = 0;
  T* c = nullptr;
  Index c_col_stride = 0;
  T alpha = 0, beta = 0;
  Index b_ahead = 0;      // this far from each row of B lies something that a later tile will want
  T* packed_a = nullptr;  // for the kernels that pack
};

template <class T>
using MicroKernel = void (*)(const Tile<T>&);

template <class T>
using PackFunction = void (*)(const Matrix<const T>& block, T* buffer);

struct TileShape {
  Index mr, nr;  // the full tile
  Index lanes;   // elements in a vector
  Index element_bytes;
};

template <class T>
struct Kernels {
  TileShape shape;
  PackFunction<T> pack_a, pack_b;  // one panel of A; a whole block of B
  void (*row_kernel)(const Tile<T>&, Index cols);
  // A tile's height selects its number of vectors, and whether the last one is partly filled.
  MicroKernel<T> variants[2 * kMaxTileVectors][kMaxTileCols];
  MicroKernel<T> packing_variants[2 * kMaxTileVectors];  // nr columns wide
  std::uint8_t variant_for_rows[kMaxTileRows + 1];

  MicroKernel<T> micro_kernel(Index rows, Index cols) const {
    return variants[variant_for_rows[rows]][cols - 1];
  }
  MicroKernel<T> packing_kernel(Index rows) const { return packing_variants[variant_for_rows[rows]]; }
};

struct InstructionSet {
  const char* name;
  Kernels<double> doubles;

  template <class T>
  const Kernels<T>& kernels() const {
    static_assert(std::is_same_v<T, double>);
    return doubles;
  }
};

extern const InstructionSet kGeneric, kAvx2, kAvx512, kNeon;

// Those that this processor and operating system can run, best first.
std::span<const InstructionSet* const> usable_instruction_sets();

// The best usable one, or the one that GEMMLAB_ISA names.
const InstructionSet& chosen_instruction_set();

}  // namespace gemmlab
