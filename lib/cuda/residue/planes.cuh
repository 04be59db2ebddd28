// Where the bytes lie in the workspace. A plane is a whole matrix of residues for one modulus and one of
// Strassen's products. Only our kernels read the planes, so each has the layout that its reader likes best.
#pragma once

#include <utility>

#include "lib/cuda/arithmetic.cuh"
#include "pieces.h"

namespace gemmlab::cuda::residue {

// The planes of an operand, one after another. They are stored just as wgmma wants them in shared memory, so
// one plain copy fills a stage:
//
//     a plane    is tiles of 128 rows x 128 terms, row after row of them
//     a tile     is 16 groups of 8 rows
//     a group    is 8 core matrices of 8 rows x 16 terms
struct OperandPlanes {
  static constexpr int kTileRows = 128, kTileBytes = kTileRows * kStepTerms, kCoreBytes = 128,
                       kGroupBytes = 8 * kStepTerms;
  static constexpr int kThreads = kGroupBytes / 4;

  char* data;
  Index rows, terms;

  GEMMLAB_ANYWHERE Index plane_bytes() const { return rows * terms; }
  GEMMLAB_ANYWHERE Index groups() const { return plane_bytes() / kGroupBytes; }
  GEMMLAB_DEVICE const char* first_tile(int plane, int row) const {
    return data + plane * plane_bytes() + row * terms;
  }

  // To write the planes, a block takes one group, and a thread four terms of it. A warp then stores one whole
  // core matrix, and reads runs of at least 64 bytes whichever way the doubles lie.
  struct Share {
    Index row, term;
    unsigned* word;  // in the first plane
  };
  GEMMLAB_DEVICE Share share() const {
    constexpr unsigned kGroups = kTileRows / 8;
    const unsigned index = blockIdx.x / kGroups, steps = terms / kStepTerms;
    return {index / steps * kTileRows + blockIdx.x % kGroups * 8 + threadIdx.x / 4 % 8,
            index % steps * kStepTerms + threadIdx.x / 32 * 16 + threadIdx.x % 4 * 4,
            reinterpret_cast<unsigned*>(data) + Index{blockIdx.x} * kThreads + threadIdx.x};
  }
};

// The planes of the product, in the order in which the sums leave the registers. A chunk is what a warp
// stores at once: 16 rows x 32 columns. All the planes' versions of a chunk lie together, since they are read
// together.
struct ProductPlanes {
  static constexpr int kChunkBytes = 512, kChunkRows = 16, kChunkCols = 32;

  char* data;
  Index rows, cols;
  int count;

  GEMMLAB_ANYWHERE Index chunks() const { return rows * cols / kChunkBytes; }
  GEMMLAB_DEVICE char* chunk(Index index, int plane) const {
    return data + (index * count + plane) * kChunkBytes;
  }
  GEMMLAB_DEVICE Index chunk_at(int row, int col) const {
    return row / kChunkRows * (cols / kChunkCols) + col / kChunkCols;
  }

  // The entry at a byte of a chunk. The next byte after an even one is its right-hand neighbour.
  GEMMLAB_DEVICE Index row_of(unsigned index, int byte) const {
    return index / unsigned(cols / kChunkCols) * kChunkRows + byte / 64 + byte / 2 % 2 * 8;
  }
  GEMMLAB_DEVICE Index col_of(unsigned index, int byte) const {
    return index % unsigned(cols / kChunkCols) * kChunkCols + byte / 4 % 4 * 8 + byte / 16 % 4 * 2;
  }
};

GEMMLAB_DEVICE unsigned lowest_bytes(unsigned a, unsigned b, unsigned c, unsigned d) {
  return __byte_perm(__byte_perm(a, b, 0x40), __byte_perm(c, d, 0x40), 0x5410);
}

// Calls use<0>() to use<Count - 1>(), for loops whose index must be a constant.
template <int Count, class Use>
GEMMLAB_DEVICE void unrolled(const Use& use) {
  [&]<int... I>(std::integer_sequence<int, I...>) { (use.template operator()<I>(), ...); }
  (std::make_integer_sequence<int, Count>());
}

}  // namespace gemmlab::cuda::residue
