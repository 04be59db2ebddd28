// The four warps that fill the pipeline. They copy in the fastest way that the operands allow:
//
//     the TMA       one thread asks for a whole tile           Hopper, and lines aligned to 16 bytes
//     cp.async      each thread copies 16 bytes at a time      lines aligned to 16 bytes
//     cp.async      each thread copies an element at a time    contiguous lines
//     fill_slowly   the same, but with every edge tested       any strides, and a last, short step of k
//
// cp.async is the asynchronous copy of the lesson `pipeline`. With the TMA, only the first of the four warps
// has work. On a first reading, follow run(), copy_all_units() and copy_by_tma(), and then fill_by_tma() in
// shared_tile.cuh. Skip the rest, which is for the other three ways or prefetches C.
#pragma once

#include "lib/cuda/fitted.h"
#include "tiling.cuh"

namespace gemmlab::cuda {

template <class Tiling>
class Producer {
  using T = typename Tiling::T;
  using Stage = typename Tiling::Stage;
  static constexpr int kRows = Tiling::kRows, kCols = Tiling::kCols, kDepth = Tiling::kDepth;

 public:
  GEMMLAB_DEVICE Producer(const TiledJob<T>& job, Pipeline<Stage>& pipeline)
      : job_(job), pipeline_(pipeline) {}

  // `warp` is 0 to 3.
  GEMMLAB_DEVICE void run(int warp) {
    if (job_.uses_tma && thread() == 0) {
      prefetch_maps(job_.a_maps);
      prefetch_maps(job_.b_maps);
    }
    if (!job_.uses_tma) {
      copy_all_units(BlockShape::kProducerThreads,
                     [&](TileCoord coord, int first, int end) { copy_by_threads(coord, first, end); });
    } else if (warp == 0) {
      copy_all_units(32, [&](TileCoord coord, int first, int end) { copy_by_tma(coord, first, end); });
    }
    wait_for_own_copies();
  }

 private:
  GEMMLAB_DEVICE static int thread() { return threadIdx.x - Tiling::kConsumerThreads; }

  // Copies the steps of every work unit. Shortly before a unit's last step, `threads` threads prefetch the
  // tile of C.
  template <class CopySteps>
  GEMMLAB_DEVICE void copy_all_units(int threads, const CopySteps& copy_steps) {
    // A large tile, which is one that borrows registers, prefetches C early. A small one does it at the end.
    constexpr int kLeadSteps = Tiling::kBorrowsRegisters ? fitted::kPrefetchCAheadTerms / kDepth : 0;
    job_.schedule.for_each_unit(blockIdx.x, [&](const WorkUnit& unit) {
      const TileCoord coord = job_.schedule.tile_coord(unit.tile);
      const bool reads_c = job_.product.reads_c() && unit.sends_to < 0;
      // The first two steps go out before the prefetch, so that the consumers can start.
      const int prefetch_step =
          reads_c ? min(unit.end_step, max(unit.end_step - kLeadSteps, unit.first_step + 2)) : unit.end_step;
      // This loop means: copy up to prefetch_step, prefetch C, copy the rest. It is a loop so that the
      // compiler inlines copy_steps only once.
#pragma unroll 1
      for (int first = unit.first_step, end = prefetch_step; first < end; first = end, end = unit.end_step) {
        copy_steps(coord, first, end);
        if (reads_c && end == prefetch_step) prefetch_c(coord, threads);
      }
    });
  }

  GEMMLAB_DEVICE void prefetch_c(TileCoord coord, int threads) const {
    constexpr int kRun = kCacheLineBytes / sizeof(T), kRunsDown = kRows / kRun;
    const Matrix<T> c = Tiling::tile_of_c(job_.product, coord);
    for (int run = thread(); run < kRunsDown * c.cols; run += threads) {
      const int i = run % kRunsDown * kRun, j = run / kRunsDown;
      if (i < c.rows) prefetch_to_l2(address_of(c, i, j));
    }
  }

  GEMMLAB_DEVICE void copy_by_tma(TileCoord coord, int first, int end) {
    // An operand that the whole batch shares is a batch of one to the TMA.
    const int in_a = job_.product.a.stride == 0 ? 0 : coord.in_batch;
    const int in_b = job_.product.bt.stride == 0 ? 0 : coord.in_batch;
    wait_for_earlier_kernels();
    if (threadIdx.x % 32 == 0) {
      for (int step = first; step < end; ++step, pipeline_.advance()) {
        pipeline_.wait_until_empty();
        Stage& stage = pipeline_.stage();
        stage.full.arrive_expecting(sizeof stage.a.lines + sizeof stage.b.lines);
        stage.a.fill_by_tma(job_.a_maps, in_a, coord.down, step, stage.full);
        stage.b.fill_by_tma(job_.b_maps, in_b, coord.across, step, stage.full);
      }
    }
    __syncwarp();
  }

  GEMMLAB_DEVICE void copy_by_threads(TileCoord coord, int first, int end) {
    const Product<T>& product = job_.product;
    const auto a = product.a[coord.in_batch].block(Index{coord.down} * kRows, 0, kRows, product.k());
    const auto b = product.bt[coord.in_batch].block(Index{coord.across} * kCols, 0, kCols, product.k());
    wait_for_earlier_kernels();

    // Steps with all their terms take the fast loop, if the lines are contiguous.
    const int width = min(copy_width<Tiling::kAAlongK>(a), copy_width<Tiling::kBAlongK>(b));
    const int fast_end = width > 0 ? max(first, min(end, int(product.k() / kDepth))) : first;
    const bool at_edge = a.rows < kRows || b.rows < kCols;
    constexpr int kVector = kVectorBytes / sizeof(T);
    if (width == kVector) {
      at_edge ? copy_whole_steps<kVector, true>(a, b, first, fast_end)
              : copy_whole_steps<kVector, false>(a, b, first, fast_end);
    } else {
      at_edge ? copy_whole_steps<1, true>(a, b, first, fast_end)
              : copy_whole_steps<1, false>(a, b, first, fast_end);
    }

    for (int step = fast_end; step < end; ++step) {
      fill_next_stage([&](Stage& stage) {
        stage.a.fill_slowly(a.block(0, Index{step} * kDepth, kRows, kDepth), thread());
        stage.b.fill_slowly(b.block(0, Index{step} * kDepth, kCols, kDepth), thread());
      });
    }
  }

  template <int Width, bool AtEdge>
  GEMMLAB_DEVICE void copy_whole_steps(Matrix<const T> a, Matrix<const T> b, int first, int end) {
    Copier<T, kRows, kDepth, Tiling::kAAlongK, Width, AtEdge> copier_of_a(a, first, thread());
    Copier<T, kCols, kDepth, Tiling::kBAlongK, Width, AtEdge> copier_of_b(b, first, thread());
#pragma unroll 1
    for (int steps = end - first; steps > 0; --steps) {
      fill_next_stage([&](Stage& stage) {
        copier_of_a.fill(stage.a);
        copier_of_b.fill(stage.b);
      });
    }
  }

  template <class Fill>
  GEMMLAB_DEVICE void fill_next_stage(const Fill& fill) {
    pipeline_.wait_until_empty();
    fill(pipeline_.stage());
    // A single half is too small for cp.async, so halves may have been copied by ordinary stores.
    pipeline_.stage().full.template arrive_after_copies<!Tiling::kHalf>();
    pipeline_.advance();
  }

  const TiledJob<T>& job_;
  Pipeline<Stage>& pipeline_;
};

}  // namespace gemmlab::cuda
