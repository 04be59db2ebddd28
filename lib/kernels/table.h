// All that the rest of the library knows about an instruction set: a table of functions.
#pragma once

#include <gemmlab/matrix.h>

#include <cstdint>
#include <span>
#include <type_traits>

namespace gemmlab {

constexpr int kMaxTileVectors = 4, kMaxTileCols = 8, kMaxTileRows = 64;
constexpr int kMaxTileBytes = kMaxTileVectors * kMaxTileCols * 64;

// The micro-kernel's arguments: C = alpha A B + beta C for one tile of C.
// The columns of A and of C are contiguous. All else is a stride, so operands need not be packed.
template <class T>
struct Tile {
  Index rows = 0, k = 0;
  const T* a = nullptr;
  Index a_k_stride = 0;
  const T* b = nullptr;
  Index b_k_stride = 0, b_col_stride = 0;
  T* c = nullptr;
  Index c_col_stride = 0;
  T alpha = 0, beta = 0;
  const T* upcoming = nullptr;  // k elements that a later tile will want, to be fetched meanwhile
};

template <class T>
using MicroKernel = void (*)(const Tile<T>&);

// Copies a block into panels of a fixed number of rows, each stored column after column.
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
  PackFunction<T> pack_a, pack_b;
  // A tile's height selects its number of vectors, and whether the last one is partly filled.
  MicroKernel<T> variants[2 * kMaxTileVectors][kMaxTileCols];
  std::uint8_t variant_for_rows[kMaxTileRows + 1];

  MicroKernel<T> micro_kernel(Index rows, Index cols) const {
    return variants[variant_for_rows[rows]][cols - 1];
  }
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
