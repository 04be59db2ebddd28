// What the producer, the consumers and the epilogue agree on: the sizes, and the kernel's argument.
#pragma once

#include "lib/cuda/fixup.cuh"
#include "lib/cuda/warp_tile.cuh"
#include "pipeline.cuh"
#include "shared_tile.cuh"

namespace gemmlab::cuda {

// One entry of block_shapes() as types and constants. A block has a tile of C of kRows x kCols, and each
// consumer warp has kWarpRows x kWarpCols of it. A small tile has too few entries for eight warps. Its warps
// then form teams, and each team covers the whole tile for its own share of every stage's terms.
template <class Stored, int ShapeIndex, bool AAlongK, bool BAlongK>
struct Tiling {
  using T = Stored;
  static constexpr Element kElement{sizeof(T), T::kParts};
  static constexpr BlockShape kShape = block_shapes(kElement)[ShapeIndex];

  static constexpr int kRows = kShape.rows, kCols = kShape.cols, kDepth = kShape.depth;
  static constexpr int kThreads = kShape.threads();
  static constexpr int kConsumerWarps = kShape.warps(), kConsumerThreads = 32 * kConsumerWarps;
  static constexpr int kWarpsDown = kShape.warps_down;
  static constexpr int kWarpRows = kRows / kWarpsDown, kWarpCols = kCols / kShape.warps_across;
  static constexpr int kTeams = kShape.teams, kTeamWarps = kConsumerWarps / kTeams;
  static constexpr int kTeamDepth = kDepth / kTeams;
  static_assert(kWarpRows % 16 == 0 && kWarpCols % 8 == 0, "a warp's tile is made of atoms of 16 x 8");

  static constexpr bool kAAlongK = AAlongK, kBAlongK = BAlongK;
  static constexpr bool kHalf = kElement.is_half();
  static constexpr bool kBorrowsRegisters = kShape.borrows_registers(kElement);
  static constexpr bool kLeavesSlices = kShape.leaves_slices(kElement);

  // Halves have tensor cores of their own, which sum in float.
  using SumType = std::conditional_t<kHalf, Number<float, 1>, Sum<T>>;
  using Accumulator = WarpTile<SumType, kWarpRows / 16, kWarpCols / 8, /*SplitCols=*/false>;
  using TileOfA = SharedTile<T, kRows, kDepth, AAlongK>;
  using TileOfB = SharedTile<T, kCols, kDepth, BAlongK>;

  struct Stage {
    TileOfA a;
    TileOfB b;
    Barrier full, empty;
  };
  static_assert(sizeof(Stage) == sizeof(TileOfA::lines) + sizeof(TileOfB::lines) + kStageBarrierBytes,
                "the planner counts a stage's bytes this way");

  GEMMLAB_DEVICE static Matrix<T> tile_of_c(const Product<T>& product, TileCoord coord) {
    return product.c[coord.in_batch].block(Index{coord.down} * kRows, Index{coord.across} * kCols, kRows,
                                           kCols);
  }
};

// A consumer warp's team, and the corner of its share in the block's tile.
template <class Tiling>
struct WarpPosition {
  GEMMLAB_DEVICE explicit WarpPosition(int warp)
      : warp(warp),
        team(warp / Tiling::kTeamWarps),
        top(warp % Tiling::kWarpsDown * Tiling::kWarpRows),
        left(warp % Tiling::kTeamWarps / Tiling::kWarpsDown * Tiling::kWarpCols) {}

  int warp, team, top, left;
};

template <class T>
struct TiledJob {
  Product<T> product;
  Schedule schedule;
  unsigned pipeline_bytes;
  Fixup fixup;
  bool uses_tma;
  PaddingMaps a_maps, b_maps;  // for the TMA
};

}  // namespace gemmlab::cuda
