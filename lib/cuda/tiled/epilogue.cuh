// What a consumer warp does with its sums when a work unit ends. If the unit was a whole tile and the block
// has one team, that is only the last line of finish(): C = alpha sums + beta C. Otherwise the sums are
// partial, and must first meet those of the other teams, and of the other blocks that share the tile.
#pragma once

#include "lib/cuda/slices.cuh"
#include "tiling.cuh"

namespace gemmlab::cuda {

template <class Tiling>
class Epilogue {
  using T = typename Tiling::T;
  using Accumulator = typename Tiling::Accumulator;
  static constexpr int kTeamWarps = Tiling::kTeamWarps;

  // The entries of C that a lane loads together, which is as many as it has spare registers for.
  static constexpr int kLoadsAtOnce = sizeof(T) == sizeof(Number<double, 2>) ? 16 : 36;

 public:
  // `team_memory` is the address in shared memory through which the teams pass their sums.
  GEMMLAB_DEVICE Epilogue(const TiledJob<T>& job, const WarpPosition<Tiling>& position, unsigned team_memory)
      : job_(job), position_(position), team_memory_(team_memory) {}

  GEMMLAB_DEVICE void finish(const WorkUnit& unit, Accumulator& tile) const {
    wait_for_earlier_kernels();
    if constexpr (Tiling::kTeams > 1) {
      add_up_teams(tile);
      if (position_.team > 0) return;
    }
    if constexpr (Tiling::kLeavesSlices) {
      if (job_.schedule.split_tiles > 0 && !job_.fixup.flags) return leave_for_second_kernel(unit, tile);
    }
    if (unit.sends_to >= 0) return job_.fixup.send(own_share_of(unit.sends_to), tile.sums);
    // The order is fixed, so that every run rounds alike.
    for (int mailbox = unit.end_received - 1; mailbox >= unit.first_received; --mailbox)
      job_.fixup.receive_and_add(own_share_of(mailbox), tile.sums);

    const Matrix<T> c = Tiling::tile_of_c(job_.product, job_.schedule.tile_coord(unit.tile));
    tile.template update<kLoadsAtOnce>(
        job_.product, c.block(position_.top, position_.left, Tiling::kWarpRows, Tiling::kWarpCols));
  }

 private:
  GEMMLAB_DEVICE int own_share_of(int mailbox) const { return mailbox * kTeamWarps + position_.warp; }

  // Leaves the totals with the first team.
  GEMMLAB_DEVICE void add_up_teams(Accumulator& tile) const {
    constexpr int kEntries = Accumulator::kEntries;
    const int warp = position_.warp;
    const auto sums_of = [&](int other) {
      return at_shared_address<typename Tiling::SumType>(team_memory_) +
             (other - kTeamWarps) * 32 * kEntries + threadIdx.x % 32;
    };
    sync_first_threads<Tiling::kConsumerThreads>();  // the previous tile's sums have been read
    if (warp >= kTeamWarps) {
#pragma unroll
      for (int e = 0; e < kEntries; ++e) sums_of(warp)[32 * e] = tile.sums[e];
    }
    sync_first_threads<Tiling::kConsumerThreads>();  // this tile's sums have been written
    for (int other = warp + kTeamWarps; other < Tiling::kConsumerWarps && warp < kTeamWarps;
         other += kTeamWarps) {
#pragma unroll
      for (int e = 0; e < kEntries; ++e) add(tile.sums[e], sums_of(other)[32 * e]);
    }
  }

  GEMMLAB_DEVICE void leave_for_second_kernel(const WorkUnit& unit, const Accumulator& tile) const {
    const Schedule& schedule = job_.schedule;
    const TileCoord coord = schedule.tile_coord(unit.tile);
    const Index slice = Index{coord.in_batch} * schedule.slices + unit.first_step / schedule.slice_steps;
    const int top = coord.down * Tiling::kRows + position_.top,
              left = coord.across * Tiling::kCols + position_.left;
    tile.store(partial_sums(job_.product, job_.fixup.sums, slice)
                   .block(top, left, Tiling::kWarpRows, Tiling::kWarpCols));
  }

  const TiledJob<T>& job_;
  const WarpPosition<Tiling>& position_;
  unsigned team_memory_;
};

}  // namespace gemmlab::cuda
