// Where the INT8 numbers lie. Nothing else reads them, so each layout is the one that its reader wants.
#pragma once

#include <utility>

#include "lib/cuda/arithmetic.cuh"
#include "pieces.h"

namespace gemmlab::cuda::residue {

// Planes of an operand, one after another. A plane is made of bricks of kBrickRows x kStep, in the form that
// the tensor cores read from shared memory: so one plain copy fetches a brick. Within it lie groups of 8
// rows, and within a group, cells of 8 rows x 16 terms.
struct OperandPlanes {
  static constexpr int kBrickRows = 128, kBrickBytes = kBrickRows * kStep, kCellBytes = 128,
                       kGroupBytes = 8 * kStep;
  static constexpr int kThreads = kGroupBytes / 4;

  char* data;
  Index rows, terms;

  GEMMLAB_ANYWHERE Index plane_bytes() const { return rows * terms; }
  GEMMLAB_ANYWHERE Index groups() const { return plane_bytes() / kGroupBytes; }
  GEMMLAB_DEVICE const char* first_brick(int plane, int row) const {
    return data + plane * plane_bytes() + row * terms;
  }

  // To write them, a block takes a group and a thread four terms. A warp then stores one whole cell, and
  // reads runs of at least 64 bytes whichever way the doubles lie.
  struct Share {
    Index row, term;
    unsigned* word;  // in the first plane
  };
  GEMMLAB_DEVICE Share share() const {
    constexpr unsigned kGroups = kBrickRows / 8;
    const unsigned brick = blockIdx.x / kGroups, steps = terms / kStep;
    return {brick / steps * kBrickRows + blockIdx.x % kGroups * 8 + threadIdx.x / 4 % 8,
            brick % steps * kStep + threadIdx.x / 32 * 16 + threadIdx.x % 4 * 4,
            reinterpret_cast<unsigned*>(data) + Index{blockIdx.x} * kThreads + threadIdx.x};
  }
};

// Planes of the product, in the order in which the sums leave the registers. A chunk is what a warp stores at
// once: 16 rows x 32 columns. All the planes' versions of a chunk lie together, since they are read together.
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
