// Multiplies planes of bytes on the wgmma kernel, all in one launch: to that kernel the planes are a batch.
// The sums are exact 32-bit integers. They have two uses, one for the residues and one for the
// certificate.
#pragma once

#include "arithmetic.h"
#include "lib/cuda/wgmma_kernel.cuh"
#include "planes.cuh"

namespace gemmlab::cuda::residue {

constexpr int kSums = kClusterTile / 2;  // in each lane

// Takes a warp's 16 x 256 sums modulo the plane's modulus, and stores them as bytes.
struct StoreResidues {
  ProductPlanes to;
  int products;  // planes for each modulus
  Basis basis;

  GEMMLAB_DEVICE void operator()(const int (&sums)[kSums], int plane, int row, int col) const {
    const Modulus p = basis.moduli[plane / products];
    const auto byte = [&](int i) { return residue_of(digest_of(sums[i], p), p); };
    const auto word = [&](int i) { return lowest_bytes(byte(i), byte(i + 1), byte(i + 2), byte(i + 3)); };
    const Index first = to.chunk_at(row, col);
#pragma unroll
    for (int i = 0; i < kSums; i += 16) {
      __stcs(reinterpret_cast<uint4*>(to.chunk(first + i / 16, plane)) + threadIdx.x % 32,
             {word(i), word(i + 4), word(i + 8), word(i + 12)});
    }
  }
};

// Keeps only the least entry of the whole product.
struct FindLeast {
  int* least;

  GEMMLAB_DEVICE void operator()(const int (&sums)[kSums], int, int, int) const {
    int own = sums[0];
#pragma unroll
    for (const int sum : sums) own = min(own, sum);
#if __CUDA_ARCH__ >= 800
    own = __reduce_min_sync(~0U, own);
#endif
    if (threadIdx.x % 32 == 0 && own < *least) atomicMin(least, own);
  }
};

template <class UseSums>
struct Int8Job {
  using Sum = int;
  static constexpr int kCols = kClusterTile, kEpilogueBytes = 0;
  using Layout = OperandPlanes;
  static_assert(Layout::kTileBytes == sizeof(WgmmaStage<kCols>::a));

  Schedule schedule;  // of whole tiles only
  OperandPlanes a, b;
  UseSums use_sums;

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  class Loader {
   public:
    GEMMLAB_DEVICE Loader(const Int8Job& job, TileCoord coord, int /*first_step*/, int rank)
        : a_(job.a.first_tile(coord.in_batch, coord.down * kClusterTile + rank * Layout::kTileRows)),
          b_(job.b.first_tile(coord.in_batch, coord.across * kClusterTile + rank * Layout::kTileRows)),
          rank_(rank) {}

    GEMMLAB_DEVICE void load_next(WgmmaStage<kCols>& stage, Barrier& full) {
      tma_load_bytes(stage.a, a_, Layout::kTileBytes, full);
      tma_multicast_bytes(stage.b + rank_ * Layout::kTileBytes, b_, Layout::kTileBytes, full);
      a_ += Layout::kTileBytes;
      b_ += Layout::kTileBytes;
    }

   private:
    const char *a_, *b_;
    int rank_;
  };

  GEMMLAB_DEVICE void prefetch() const {}

  GEMMLAB_DEVICE void multiply(int (&sums)[kSums], const WgmmaStage<kCols>& stage, int warpgroup,
                               bool add) const {
    const MatrixDescriptor of_a(stage.a + warpgroup * Layout::kTileBytes / 2, Layout::kCoreBytes,
                                Layout::kGroupBytes);
    const MatrixDescriptor of_b(stage.b, Layout::kCoreBytes, Layout::kGroupBytes);
    // An instruction takes 32 terms, which is two core matrices.
#pragma unroll
    for (int offset = 0; offset < Layout::kGroupBytes; offset += 2 * Layout::kCoreBytes)
      wgmma_int8(sums, of_a.after(offset), of_b.after(offset), add || offset > 0);
  }

  class Epilogue {
   public:
    GEMMLAB_DEVICE Epilogue(const Int8Job& job, int warp_in_cluster, char* /*staging*/)
        : job_(job), row_(16 * warp_in_cluster) {}

    GEMMLAB_DEVICE void prepare(const WorkUnit&, TileCoord coord) { coord_ = coord; }
    GEMMLAB_DEVICE void finish(const int (&sums)[kSums], const WorkUnit&) {
      job_.use_sums(sums, coord_.in_batch, coord_.down * kClusterTile + row_, coord_.across * kClusterTile);
    }
    GEMMLAB_DEVICE void drain() {}

   private:
    const Int8Job& job_;
    int row_;
    TileCoord coord_{};
  };
#endif
};

}  // namespace gemmlab::cuda::residue
