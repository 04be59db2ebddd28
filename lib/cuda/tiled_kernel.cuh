// The kernel for large products. It is the lesson `tensor_cores` (docs/cuda.md) with three changes.
//
// 1. The warps are specialised. Four of them, the producer, copy tiles of A and B to shared memory. The
//    others, the consumers, only multiply, so no address arithmetic takes time from the tensor cores.
// 2. The pipeline has up to six stages, and each has its own barriers in place of __syncthreads(). A warp
//    waits only for the stage that it needs.
// 3. The blocks are persistent: each works through a list of work units (schedule.h). While the consumers
//    write one tile of C in the epilogue, the producer is already fetching for the next.
//
//     A, B  --producer-->  pipeline in shared memory  --consumers-->  sums in registers  --epilogue-->  C
//
// docs/cuda_library.md gives the order in which to read the files. The kernel needs compute capability 8.0.
#pragma once

#include "tiled/consumer.cuh"
#include "tiled/epilogue.cuh"
#include "tiled/producer.cuh"

namespace gemmlab::cuda {

template <class Tiling>
__global__ void __launch_bounds__(Tiling::kThreads, 1)
    tiled_kernel(const __grid_constant__ TiledJob<typename Tiling::T> job) {
#if __CUDA_ARCH__ >= 800
  extern __shared__ __align__(128) char shared_memory[];
  Pipeline<typename Tiling::Stage> pipeline(shared_memory, job.pipeline_bytes);
  pipeline.init_barriers(job.uses_tma ? 1 : BlockShape::kProducerThreads, Tiling::kConsumerThreads);
  __syncthreads();

  const int warp = warp_index();
  if (warp >= Tiling::kConsumerWarps) {
    if constexpr (Tiling::kBorrowsRegisters) give_up_registers();
    Producer<Tiling>(job, pipeline).run(warp - Tiling::kConsumerWarps);
  } else {
    if constexpr (Tiling::kBorrowsRegisters) take_registers();
    const WarpPosition<Tiling> position(warp);
    job.schedule.for_each_unit(blockIdx.x, [&](const WorkUnit& unit) {
      typename Tiling::Accumulator tile;
      Consumer<Tiling>(job.product, pipeline, position).add_steps(unit.end_step - unit.first_step, tile);
      Epilogue<Tiling>(job, position, pipeline.end()).finish(unit, tile);
    });
  }
#else
  __trap();  // the planner does not choose it
#endif
}

}  // namespace gemmlab::cuda
