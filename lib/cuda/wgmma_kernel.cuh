// The kernel for Hopper's fastest tensor-core instruction, wgmma. Like the tiled kernel it is persistent, and
// has a producer, a pipeline and consumers. But here the TMA does all the copying and wgmma reads shared
// memory by itself, so the threads only give orders.
//
// A cluster of two blocks takes a tile of C of 256 x 256, and each block has 128 of the rows. Both need all
// 256 columns of B, so each fetches half of them and multicasts it to both. In a block, each of two
// warpgroups keeps 64 x 256 sums in its registers.
//
//                       B: half from block 0 | half from block 1
//     A, in block 0     warpgroup 0:   64 x 256
//                       warpgroup 1:   64 x 256
//     A, in block 1     warpgroup 0:   64 x 256
//                       warpgroup 1:   64 x 256
//
// All that depends on the type of the numbers is in the Job, which has these members:
//
//     Sum, work                                       the type of the sums, and a WgmmaWork
//     Loader(job, place, rank).load_next(stage, full) starts this block's copies for the tile's next step
//     multiply(sums, stage, warpgroup, add)           issues the wgmma instructions for one step
//     finish(sums, place, row)                        the epilogue for 16 rows of the tile, from `row`
#pragma once

#include "hopper.cuh"
#include "schedule.h"
#include "shapes.h"
#include "start.cuh"

namespace gemmlab::cuda {

constexpr int kWgmmaConsumerWarps = 8, kWgmmaThreads = 32 * (kWgmmaConsumerWarps + 1);
constexpr int kWgmmaBlockRows = kClusterTile / kClusterBlocks;
constexpr int kWgmmaSums = kWgmmaBlockRows * kClusterTile / (32 * kWgmmaConsumerWarps);  // in each thread

struct WgmmaWork {
  static constexpr int kBand = 8;  // rows of tiles: about the square root of an H100's 66 clusters

  TileGrid grid;
  int tiles, steps;  // the tiles of the whole batch, and the steps of one

  template <class Visit>
  GEMMLAB_DEVICE void for_each_own_tile(const Visit& visit) const {
    for (int tile = blockIdx.x / kClusterBlocks; tile < tiles; tile += gridDim.x / kClusterBlocks)
      visit(grid.place(tile, kBand));
  }
};

struct WgmmaStage {
  static constexpr int kTileBytes = kWgmmaBlockRows * kWgmmaStepBytes;
  char a[kTileBytes], b[kClusterBlocks][kTileBytes];
};

// A thread counts its turns: the steps that it has done, over all its tiles. That gives its stage and phase.
struct WgmmaPipeline {
  static constexpr int kStages = 4;  // as many as fit
  WgmmaStage stages[kStages];
  Barrier full[kStages], empty[kStages];

  GEMMLAB_DEVICE static unsigned index(unsigned turn) { return turn % kStages; }
  GEMMLAB_DEVICE static unsigned phase(unsigned turn) { return turn / kStages % 2; }
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
// One thread runs this.
template <class Job>
GEMMLAB_DEVICE void wgmma_producer(const Job& job, WgmmaPipeline& pipeline, int rank) {
  unsigned turn = 0;
  job.work.for_each_own_tile([&](Place place) {
    typename Job::Loader loader(job, place, rank);
    for (int step = 0; step < job.work.steps; ++step, ++turn) {
      const unsigned index = pipeline.index(turn);
      pipeline.empty[index].wait_for_end_of(pipeline.phase(turn) ^ 1);
      pipeline.full[index].arrive_expecting(sizeof(WgmmaStage));
      loader.load_next(pipeline.stages[index], pipeline.full[index]);
    }
  });
}

template <class Job>
GEMMLAB_DEVICE void wgmma_consumer(const Job& job, WgmmaPipeline& pipeline, int rank, int warp) {
  // Both blocks' producers write to this block's stages, so both must hear when one is empty.
  const auto mark_empty = [&](unsigned turn) {
    const unsigned lane = threadIdx.x % 32;
    if (lane < kClusterBlocks) arrive_in_block(pipeline.empty[pipeline.index(turn)], lane);
  };
  typename Job::Sum sums[kWgmmaSums] = {};
  unsigned turn = 0;
  job.work.for_each_own_tile([&](Place place) {
    for (int step = 0; step < job.work.steps; ++step, ++turn) {
      pipeline.full[pipeline.index(turn)].wait_for_end_of(pipeline.phase(turn));
      begin_wgmma_group();
      job.multiply(sums, pipeline.stages[pipeline.index(turn)], warp / 4, step > 0);
      commit_wgmma_group();
      // This step keeps the tensor cores busy while the warp waits for the one before it.
      wait_for_wgmma_groups<1>();
      if (step > 0) mark_empty(turn - 1);
    }
    wait_for_wgmma_groups<0>();
#pragma unroll
    for (auto& sum : sums) mark_as_changed(sum);
    mark_empty(turn - 1);
    job.finish(sums, place, rank * kWgmmaBlockRows + 16 * warp);
  });
}
#endif

template <class Job>
__global__ void __launch_bounds__(kWgmmaThreads, 1) wgmma_kernel(const __grid_constant__ Job job) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  extern __shared__ __align__(1024) char wgmma_memory[];
  WgmmaPipeline& pipeline = *reinterpret_cast<WgmmaPipeline*>(wgmma_memory);
  if (threadIdx.x < WgmmaPipeline::kStages) {
    pipeline.full[threadIdx.x].init(1);
    pipeline.empty[threadIdx.x].init(kClusterBlocks * kWgmmaConsumerWarps);
    fence_for_tma();
  }
  sync_cluster();
  wait_for_earlier_kernels();

  const int rank = blockIdx.x % kClusterBlocks, warp = warp_index();
  if (warp < kWgmmaConsumerWarps) {
    wgmma_consumer(job, pipeline, rank, warp);
  } else if (is_elected()) {
    wgmma_producer(job, pipeline, rank);
  }
  __syncwarp();
  sync_cluster();  // a block must not end while the other may still arrive at its barriers
#endif
}

template <class Job>
cudaError_t start_wgmma_kernel(const Job& job, int multiprocessors, cudaStream_t stream, Overlap overlap) {
  const int clusters = std::min(multiprocessors / kClusterBlocks, job.work.tiles);
  const Grid grid{clusters * kClusterBlocks, kWgmmaThreads, sizeof(WgmmaPipeline), kClusterBlocks};
  GEMMLAB_TRY(allow_shared_bytes(wgmma_kernel<Job>, grid.shared_bytes));
  return start_kernel(wgmma_kernel<Job>, grid, stream, overlap, job);
}

}  // namespace gemmlab::cuda
