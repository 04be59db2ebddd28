// The kernel for Hopper's fastest tensor-core instruction, wgmma. Like the tiled kernel it is persistent, and
// has a producer, a pipeline and consumers. But here the TMA does all the copying and wgmma reads shared
// memory by itself, so the threads only give orders.
//
// A cluster of two blocks takes a tile of C of 256 x 256, or a narrower one, and each block has 128 of the
// rows. Both need all of B's tile, so each fetches half of it and multicasts that to both. In a block, each
// of two warpgroups keeps 64 x 256 sums in its registers.
//
//                       B: half from block 0 | half from block 1
//     A, in block 0     warpgroup 0:   64 x 256
//                       warpgroup 1:   64 x 256
//     A, in block 1     warpgroup 0:   64 x 256
//                       warpgroup 1:   64 x 256
//
// All that depends on the type of the numbers is in the Job: see half/job.cuh or residue/int8_kernel.cuh.
//
//     Sum, kCols, schedule     the type of the sums, the tile's width, and which cluster does which work
//     prefetch()               runs once, while the kernel before this one may still be ending
//     Loader::load_next()      starts this block's copies for the next step of a work unit
//     multiply()               issues a warpgroup's wgmma instructions for one step
//     Epilogue                 belongs to one warp, with its 16 rows and kEpilogueBytes of shared memory:
//         prepare()            runs a few steps before a unit ends, while the tensor cores are busy
//         finish()             takes the unit's sums
//         drain()              runs after the last unit
#pragma once

#include "hopper.cuh"
#include "schedule.h"
#include "shapes.h"
#include "start.cuh"

namespace gemmlab::cuda {

// The producer is one thread, but it takes a whole warpgroup to give up registers.
constexpr int kWgmmaConsumerWarps = kClusterWarps / kClusterBlocks,
              kWgmmaThreads = 32 * (kWgmmaConsumerWarps + 4);
constexpr int kWgmmaBlockRows = kClusterTile / kClusterBlocks;

template <int Cols>
struct WgmmaStage {
  char a[kWgmmaBlockRows * kWgmmaStepBytes], b[Cols * kWgmmaStepBytes];
};

// A thread counts its turns: the steps that it has done, over all its units. That gives its stage and phase.
template <int Cols>
struct WgmmaPipeline {
  static constexpr int kStages = (192 << 10) / sizeof(WgmmaStage<Cols>);  // the rest is for the epilogues
  WgmmaStage<Cols> stages[kStages];
  Barrier full[kStages], empty[kStages];

  GEMMLAB_DEVICE static unsigned index(unsigned turn) { return turn % kStages; }
  GEMMLAB_DEVICE static unsigned phase(unsigned turn) { return turn / kStages % 2; }
};

// The epilogues' memory comes first, since it too must be aligned for swizzling.
template <class Job>
constexpr int kWgmmaPipelineStart = kWgmmaConsumerWarps* Job::kEpilogueBytes;

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
GEMMLAB_DEVICE TileCoord coord_of(const Schedule& schedule, const WorkUnit& unit) {
  constexpr int kBand = 8;  // rows of tiles: about the square root of an H100's 66 clusters
  return schedule.grid.tile_coord(unit.tile, kBand);
}

// One thread runs this.
template <class Job>
GEMMLAB_DEVICE void wgmma_producer(const Job& job, WgmmaPipeline<Job::kCols>& pipeline, int rank) {
  unsigned turn = 0;
  job.schedule.for_each_unit(blockIdx.x / kClusterBlocks, [&](const WorkUnit& unit) {
    typename Job::Loader loader(job, coord_of(job.schedule, unit), unit.first_step, rank);
    if (turn == 0) wait_for_earlier_kernels();
    for (int step = unit.first_step; step < unit.end_step; ++step, ++turn) {
      const unsigned index = pipeline.index(turn);
      pipeline.empty[index].wait_for_end_of(pipeline.phase(turn) ^ 1);
      pipeline.full[index].arrive_expecting(sizeof pipeline.stages[index]);
      loader.load_next(pipeline.stages[index], pipeline.full[index]);
    }
  });
}

template <class Job>
GEMMLAB_DEVICE void wgmma_consumer(const Job& job, WgmmaPipeline<Job::kCols>& pipeline, char* staging,
                                   int rank, int warp) {
  constexpr int kPrepareSteps = 4;  // before the end of a unit: enough for memory to answer
  alignas(kVectorBytes) typename Job::Sum sums[Job::kCols / 2] = {};  // a warp's 16 rows, over its 32 lanes
  unsigned turn = 0;
  // Both blocks' producers write to this block's stages, so both must hear when one is empty.
  const auto mark_last_stage_empty = [&] {
    const unsigned lane = threadIdx.x % 32;
    if (lane < kClusterBlocks) arrive_in_block(pipeline.empty[pipeline.index(turn - 1)], lane);
  };
  const auto start_steps = [&](int first, int end) {
#pragma unroll 1
    for (int step = first; step < end; ++step, ++turn) {
      pipeline.full[pipeline.index(turn)].wait_for_end_of(pipeline.phase(turn));
      begin_wgmma_group();
      job.multiply(sums, pipeline.stages[pipeline.index(turn)], warp / 4, step > 0);
      commit_wgmma_group();
      // This step keeps the tensor cores busy while the warp waits for the one before it.
      wait_for_wgmma_groups<1>();
      if (step > 0) mark_last_stage_empty();
    }
  };

  typename Job::Epilogue epilogue(job, rank * kWgmmaConsumerWarps + warp, staging);
  wait_for_earlier_kernels();
  job.schedule.for_each_unit(blockIdx.x / kClusterBlocks, [&](const WorkUnit& unit) {
    const int steps = unit.end_step - unit.first_step, pause = max(steps - kPrepareSteps, 1);
    start_steps(0, pause);
    epilogue.prepare(unit, coord_of(job.schedule, unit));
    start_steps(pause, steps);
    wait_for_wgmma_groups<0>();
#pragma unroll
    for (auto& sum : sums) mark_as_changed(sum);
    mark_last_stage_empty();
    epilogue.finish(sums, unit);
  });
  epilogue.drain();
}
#endif

template <class Job>
__global__ void __launch_bounds__(kWgmmaThreads, 1) wgmma_kernel(const __grid_constant__ Job job) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  extern __shared__ __align__(1024) char wgmma_memory[];
  auto& pipeline = *reinterpret_cast<WgmmaPipeline<Job::kCols>*>(wgmma_memory + kWgmmaPipelineStart<Job>);
  if (threadIdx.x == 32 * kWgmmaConsumerWarps) job.prefetch();
  if (threadIdx.x < pipeline.kStages) {
    pipeline.full[threadIdx.x].init(1);
    pipeline.empty[threadIdx.x].init(kClusterWarps);
    fence_for_tma();
  }
  sync_cluster();

  const int rank = blockIdx.x % kClusterBlocks, warp = warp_index();
  if (warp < kWgmmaConsumerWarps) {
    take_registers();
    wgmma_consumer(job, pipeline, wgmma_memory + warp * Job::kEpilogueBytes, rank, warp);
  } else {
    give_up_registers();
    if (warp == kWgmmaConsumerWarps && is_elected()) wgmma_producer(job, pipeline, rank);
  }
  __syncwarp();
  sync_cluster();  // a block must not end while the other may still arrive at its barriers
#endif
}

template <class Job>
cudaError_t start_wgmma_kernel(const Job& job, cudaStream_t stream, Overlap overlap) {
  const Grid grid{job.schedule.blocks * kClusterBlocks, kWgmmaThreads,
                  kWgmmaPipelineStart<Job> + sizeof(WgmmaPipeline<Job::kCols>), kClusterBlocks};
  GEMMLAB_TRY(allow_shared_bytes(wgmma_kernel<Job>, grid.shared_bytes));
  return start_kernel(wgmma_kernel<Job>, grid, stream, overlap, job);
}

}  // namespace gemmlab::cuda
