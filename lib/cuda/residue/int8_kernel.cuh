// All the planes' products in one launch. A pair of blocks takes a square of 256 x 256: each its own 128
// rows, while they fetch half of B's stage each, for both. In a block one warp copies and eight multiply.
#pragma once

#include "arithmetic.h"
#include "hopper.cuh"
#include "planes.cuh"

namespace gemmlab::cuda::residue {

constexpr int kMultiplyingWarps = 8, kInt8Threads = 32 * (kMultiplyingWarps + 1);

struct Ring {
  static constexpr int kStages = 4;
  char bricks[kStages][3][OperandPlanes::kBrickBytes];  // one of A and two of B
  Barrier filled[kStages], emptied[kStages];
};

// Reduces a warp's 16 x 256 sums, and stores them as bytes.
struct StoreResidues {
  ProductPlanes to;
  int products;  // planes for each modulus
  Basis basis;

  GEMMLAB_DEVICE void operator()(const int (&sums)[128], int plane, int row, int col) const {
    const Modulus p = basis.moduli[plane / products];
    const auto byte = [&](int i) { return residue_of(digest_of(sums[i], p), p); };
    const auto word = [&](int i) { return lowest_bytes(byte(i), byte(i + 1), byte(i + 2), byte(i + 3)); };
    const Index first = to.chunk_at(row, col);
#pragma unroll
    for (int i = 0; i < 128; i += 16) {
      __stcs(reinterpret_cast<uint4*>(to.chunk(first + i / 16, plane)) + threadIdx.x % 32,
             {word(i), word(i + 4), word(i + 8), word(i + 12)});
    }
  }
};

// For the certificate.
struct FindLeast {
  int* least;

  GEMMLAB_DEVICE void operator()(const int (&sums)[128], int, int, int) const {
    int own = sums[0];
#pragma unroll
    for (const int sum : sums) own = min(own, sum);
#if __CUDA_ARCH__ >= 800
    own = __reduce_min_sync(~0U, own);
#endif
    if (threadIdx.x % 32 == 0 && own < *least) atomicMin(least, own);
  }
};

// Calls visit(plane, row, col) for this pair's squares. They go in bands, so that the squares in progress at
// any time share few rows and columns.
template <class Visit>
GEMMLAB_DEVICE void for_each_square(const OperandPlanes& a, const OperandPlanes& b, int planes,
                                    const Visit& visit) {
  constexpr int kBand = 8;
  const int down = a.rows / kSquare, across = b.rows / kSquare;
  for (int index = blockIdx.x / 2; index < planes * down * across; index += gridDim.x / 2) {
    const int in_plane = index % (down * across), top = in_plane / (kBand * across) * kBand;
    const int height = min(kBand, down - top), in_band = in_plane - top * across;
    visit(index / (down * across), (top + in_band % height) * int(kSquare), in_band / height * int(kSquare));
  }
}

template <class Finish>
__global__ void __launch_bounds__(kInt8Threads, 1)
    int8_kernel(OperandPlanes a, OperandPlanes b, int planes, const __grid_constant__ Finish finish) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  using Layout = OperandPlanes;
  extern __shared__ __align__(128) char memory[];
  Ring& ring = *reinterpret_cast<Ring*>(memory);
  if (threadIdx.x < Ring::kStages) {
    ring.filled[threadIdx.x].init(1);
    ring.emptied[threadIdx.x].init(2 * kMultiplyingWarps);
    fence_for_copy_engine();
  }
  sync_cluster();

  const int rank = blockIdx.x % 2, warp = __shfl_sync(~0U, threadIdx.x / 32, 0), lane = threadIdx.x % 32,
            steps = a.terms / kStep;
  unsigned turn = 0;
  if (warp < kMultiplyingWarps) {
    const auto release = [&](unsigned done) {
      if (lane < 2) arrive_in_block(ring.emptied[done % Ring::kStages], lane);
    };
    int sums[128] = {};
    for_each_square(a, b, planes, [&](int plane, int row, int col) {
      for (int step = 0; step < steps; ++step, ++turn) {
        const auto& bricks = ring.bricks[turn % Ring::kStages];
        const auto of_a = describe_cells(bricks[0] + warp / 4 * Layout::kBrickBytes / 2, Layout::kCellBytes,
                                         Layout::kGroupBytes);
        const auto of_b = describe_cells(bricks[1], Layout::kCellBytes, Layout::kGroupBytes);
        ring.filled[turn % Ring::kStages].wait_for_end_of(turn / Ring::kStages % 2);
        begin_products();
#pragma unroll
        for (int cell = 0; cell < kStep / 16; cell += 2) {
          start_int8_product(sums, of_a + cell * Layout::kCellBytes / 16,
                             of_b + cell * Layout::kCellBytes / 16, step > 0 || cell > 0);
        }
        commit_products();
        await_products<1>(sums);
        if (step > 0) release(turn - 1);
      }
      await_products<0>(sums);
      release(turn - 1);
      finish(sums, plane, row + rank * Layout::kBrickRows + 16 * warp, col);
    });
  } else if (lane == 0) {
    for_each_square(a, b, planes, [&](int plane, int row, int col) {
      const char *of_a = a.first_brick(plane, row + rank * Layout::kBrickRows),
                 *of_b = b.first_brick(plane, col + rank * Layout::kBrickRows);
      for (int step = 0; step < steps;
           ++step, ++turn, of_a += Layout::kBrickBytes, of_b += Layout::kBrickBytes) {
        const unsigned stage = turn % Ring::kStages;
        ring.emptied[stage].wait_for_end_of(turn / Ring::kStages % 2 ^ 1);
        ring.filled[stage].arrive_expecting(sizeof ring.bricks[stage]);
        copy_bytes(ring.bricks[stage][0], of_a, Layout::kBrickBytes, ring.filled[stage]);
        copy_bytes_to_pair(ring.bricks[stage][1 + rank], of_b, Layout::kBrickBytes, ring.filled[stage]);
      }
    });
  }
  __syncwarp();
  sync_cluster();  // the other block may still be arriving at our barriers
#endif
}

}  // namespace gemmlab::cuda::residue
