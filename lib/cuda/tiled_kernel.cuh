// The kernel for large products. Four warps copy stages of A and B into a ring in shared memory, and the
// others multiply them. Each stage has two barriers, so no warp ever waits for one that it does not depend
// on.
#pragma once

#include "handover.cuh"
#include "schedule.h"
#include "slices.cuh"
#include "stage.cuh"
#include "warp_tile.cuh"

namespace gemmlab::cuda {

struct Engine {
  TensorMaps a, b;
  bool usable;
};

template <class T, int ShapeIndex, bool AAlongK, bool BAlongK>
class TiledBlock {
  static constexpr Element kElement{sizeof(T), T::kParts};
  static constexpr BlockShape kShape = block_shapes(kElement)[ShapeIndex];
  static constexpr int kRows = kShape.rows, kCols = kShape.cols, kDepth = kShape.depth,
                       kWarps = kShape.warps();
  static constexpr int kWarpsDown = kShape.warps_down, kWarpRows = kRows / kWarpsDown,
                       kWarpCols = kCols / kShape.warps_across;
  static constexpr bool kHalf = kElement.is_half(), kBorrows = kShape.borrows_registers(kElement);
  static constexpr bool kLeavesSlices = kShape.leaves_slices(kElement);
  static constexpr int kTerms = T::kParts == 2 ? 8 : 16;
  static constexpr int kTeams = kShape.teams, kTeamWarps = kWarps / kTeams, kTeamDepth = kDepth / kTeams;

  using N = std::conditional_t<kHalf, Number<float, 1>, Sum<T>>;
  using StageA = Stage<T, kRows, kDepth, AAlongK>;
  using StageB = Stage<T, kCols, kDepth, BAlongK>;

  struct Slot {
    StageA a;
    StageB b;
    Barrier filled, emptied;
    char padding[kSlotExtraBytes - 2 * sizeof(Barrier)];
  };

 public:
  static constexpr int kThreads = kShape.threads();

  GEMMLAB_DEVICE TiledBlock(const Product<T>& product, const Schedule& schedule, char* ring,
                            unsigned ring_bytes)
      : product_(product),
        schedule_(schedule),
        begin_(kept(shared_address(ring))),
        end_(begin_ + ring_bytes),
        position_(begin_) {}

  GEMMLAB_DEVICE void run(const Handover& handover, const Engine& engine) {
    if (threadIdx.x * sizeof(Slot) < end_ - begin_) {
      (&slot())[threadIdx.x].filled.init(engine.usable ? 1 : BlockShape::kCopyingThreads);
      (&slot())[threadIdx.x].emptied.init(32 * kWarps);
      fence_for_copy_engine();
    }
    __syncthreads();
    // The shuffle shows the compiler that the whole warp agrees.
    const int warp = __shfl_sync(~0U, threadIdx.x / 32, 0);
    if (warp >= kWarps) {
      if constexpr (kBorrows) set_register_count<56, false>();
      if (engine.usable && threadIdx.x == 32 * kWarps) prefetch_maps(engine.a), prefetch_maps(engine.b);
      if (!engine.usable) {
        feed(BlockShape::kCopyingThreads, [&](const Piece& piece) { copy(piece); });
      } else if (warp == kWarps) {
        feed(32, [&](const Piece& piece) { copy_by_engine(piece, engine); });
      }
      asm volatile("cp.async.wait_all;" ::: "memory");
    } else {
      if constexpr (kBorrows) set_register_count<224, true>();
      for_each_piece([&](const Piece& piece) { multiply(piece, warp, handover); });
    }
  }

 private:
  template <class Work>
  GEMMLAB_DEVICE void for_each_piece(const Work& work) {
    for (int round = 0;; ++round) {
      const Piece piece = schedule_.piece(blockIdx.x, round);
      if (piece.tile < 0) return;
      work(piece);
    }
  }

  GEMMLAB_DEVICE Slot& slot() const { return *at_shared_address<Slot>(position_); }

  GEMMLAB_DEVICE void advance() {
    position_ += sizeof(Slot);
    if (position_ == end_) position_ = begin_, phase_ ^= 1;
  }

  GEMMLAB_DEVICE Matrix<T> tile_of_c(int tile) const {
    const Place place = schedule_.place(tile);
    return product_.c[place.in_batch].block(Index{place.down} * kRows, Index{place.across} * kCols, kRows,
                                            kCols);
  }

  template <class Fill>
  GEMMLAB_DEVICE void fill_next_slot(const Fill& fill) {
    slot().emptied.wait_for_end_of(phase_ ^ 1);
    fill(slot());
    slot().filled.template arrive_after_copies<!kHalf>();
    advance();
  }

  template <int Width, bool Ragged>
  GEMMLAB_DEVICE void copy_whole_steps(Matrix<const T> a, Matrix<const T> b, int first, int end, int thread) {
    Copier<T, kRows, kDepth, AAlongK, Width, Ragged> copier_a(a, first, thread);
    Copier<T, kCols, kDepth, BAlongK, Width, Ragged> copier_b(b, first, thread);
#pragma unroll 1
    for (int steps = end - first; steps > 0; --steps) {
      fill_next_slot([&](Slot& to) { copier_a.fill(to.a), copier_b.fill(to.b); });
    }
  }

  GEMMLAB_DEVICE void copy(const Piece& piece) {
    const int thread = threadIdx.x - 32 * kWarps;
    const Place place = schedule_.place(piece.tile);
    const auto a = product_.a[place.in_batch].block(Index{place.down} * kRows, 0, kRows, product_.k());
    const auto b = product_.bt[place.in_batch].block(Index{place.across} * kCols, 0, kCols, product_.k());
    wait_for_earlier_kernels();
    const int width = min(copy_width<AAlongK>(a), copy_width<BAlongK>(b)), first = piece.first_step;
    const int fast_end = width > 0 ? max(first, min(piece.end_step, int(product_.k() / kDepth))) : first;
    const bool ragged = a.rows < kRows || b.rows < kCols;
    constexpr int kWide = 16 / sizeof(T);
    if (width == kWide) {
      ragged ? copy_whole_steps<kWide, true>(a, b, first, fast_end, thread)
             : copy_whole_steps<kWide, false>(a, b, first, fast_end, thread);
    } else {
      ragged ? copy_whole_steps<1, true>(a, b, first, fast_end, thread)
             : copy_whole_steps<1, false>(a, b, first, fast_end, thread);
    }
    for (int step = fast_end; step < piece.end_step; ++step) {
      fill_next_slot([&](Slot& to) {
        to.a.fill_slowly(a.block(0, Index{step} * kDepth, kRows, kDepth), thread);
        to.b.fill_slowly(b.block(0, Index{step} * kDepth, kCols, kDepth), thread);
      });
    }
  }

  GEMMLAB_DEVICE void copy_by_engine(const Piece& piece, const Engine& engine) {
    const Place place = schedule_.place(piece.tile);
    const int in_a = product_.a.stride == 0 ? 0 : place.in_batch,
              in_b = product_.bt.stride == 0 ? 0 : place.in_batch;
    wait_for_earlier_kernels();
    if (threadIdx.x % 32 == 0) {
      for (int step = piece.first_step; step < piece.end_step; ++step, advance()) {
        slot().emptied.wait_for_end_of(phase_ ^ 1);
        slot().filled.arrive_expecting(sizeof(StageA::lines) + sizeof(StageB::lines));
        slot().a.fill_by_engine(engine.a, in_a, place.down, step, slot().filled);
        slot().b.fill_by_engine(engine.b, in_b, place.across, step, slot().filled);
      }
    }
    __syncwarp();
  }

  // Copies every piece, on `threads` threads. Shortly before a tile ends they also fetch its C into L2.
  template <class Copy>
  GEMMLAB_DEVICE void feed(int threads, const Copy& copy_steps) {
    constexpr int kLine = 128 / sizeof(T), kLinesDown = kRows / kLine,
                  kStepsAhead =
                      kBorrows ? 256 / kDepth : 0;  // the ring's own lead is enough for a small tile
    for_each_piece([&](Piece piece) {
      const bool wants_c = product_.reads_c() && piece.hands_to < 0;
      const int end = piece.end_step;
      if (wants_c) piece.end_step = min(end, max(end - kStepsAhead, piece.first_step + 2));
#pragma unroll 1
      for (bool first_part = true; piece.first_step < end; first_part = false) {
        copy_steps(piece);
        piece.first_step = piece.end_step, piece.end_step = end;
        if (!wants_c || !first_part) continue;
        const Matrix<T> c = tile_of_c(piece.tile);
        for (int line = threadIdx.x - 32 * kWarps; line < kLinesDown * c.cols; line += threads) {
          if (line % kLinesDown * kLine < c.rows)
            prefetch_to_l2(near(c, line % kLinesDown * kLine, line / kLinesDown));
        }
      }
    });
  }

  // Leaves the totals with the first team. The others' sums pass through the shared memory after the ring.
  template <int Entries>
  GEMMLAB_DEVICE void add_up_teams(N (&sums)[Entries], int warp) const {
    const auto of_warp = [&](int other) {
      return at_shared_address<N>(end_) + (other - kTeamWarps) * 32 * Entries + threadIdx.x % 32;
    };
    sync_first_threads<32 * kWarps>();  // the last tile's have been read
    if (warp >= kTeamWarps) {
#pragma unroll
      for (int e = 0; e < Entries; ++e) of_warp(warp)[32 * e] = sums[e];
    }
    sync_first_threads<32 * kWarps>();
    for (int other = warp + kTeamWarps; other < kWarps && warp < kTeamWarps; other += kTeamWarps) {
#pragma unroll
      for (int e = 0; e < Entries; ++e) add(sums[e], of_warp(other)[32 * e]);
    }
  }

  GEMMLAB_DEVICE void multiply(const Piece& piece, int warp, const Handover& handover) {
    const int top = warp % kWarpsDown * kWarpRows, left = warp % kTeamWarps / kWarpsDown * kWarpCols;
    const int team = warp / kTeamWarps;
    WarpTile<N, kWarpRows / 16, kWarpCols / 8, false> tile;
    const Origin a_origin = kHalf ? tile.halves_origin(AAlongK) : tile.a_origin();
    const Origin b_origin = kHalf ? tile.halves_origin(BAlongK) : tile.b_origin();
    const unsigned a_start = kept(StageA::offset(top + a_origin.row, team * kTeamDepth + a_origin.term));
    const unsigned b_start =
        kept(StageB::offset(left + b_origin.row, team * kTeamDepth + b_origin.term) + sizeof(StageA));
#pragma unroll 1
    for (int steps = piece.end_step - piece.first_step; steps > 0; --steps, advance()) {
      slot().filled.wait_for_end_of(phase_);
      const char *a_lane = at_shared_address<char>(position_ + a_start),
                 *b_lane = at_shared_address<char>(position_ + b_start);
#pragma unroll
      for (int first = 0; first < kTeamDepth; first += kTerms) {
        const auto a = [&](int i, int p) -> auto& {
          return *reinterpret_cast<const T*>(a_lane + StageA::offset(i, first + p));
        };
        const auto b = [&](int j, int p) -> auto& {
          return *reinterpret_cast<const T*>(b_lane + StageB::offset(j, first + p));
        };
        if constexpr (kHalf) {
          tile.template add_halves<AAlongK, BAlongK>(a, b);
        } else {
          tile.template add_terms<kTerms>(
              [&](int i, int p) { return convert<N>(load_by_parts(a(i, p)), product_.a.conjugate); },
              [&](int j, int p) { return convert<N>(load_by_parts(b(j, p)), product_.bt.conjugate); });
        }
      }
      fence_for_copy_engine();  // or loads that are stuck behind those of C would read the next stage
      slot().emptied.arrive();
    }

    wait_for_earlier_kernels();
    if constexpr (kTeams > 1) {
      add_up_teams(tile.sums, warp);
      if (team > 0) return;
    }
    if constexpr (kLeavesSlices) {
      if (schedule_.split_tiles > 0 && !handover.flags) {
        const Place place = schedule_.place(piece.tile);
        const Index slice =
            Index{place.in_batch} * schedule_.slices + piece.first_step / schedule_.slice_steps;
        return tile.store(
            partial_sums(product_, handover.sums, slice)
                .block(place.down * kRows + top, place.across * kCols + left, kWarpRows, kWarpCols));
      }
    }
    if (piece.hands_to >= 0) return handover.send(piece.hands_to * kTeamWarps + warp, tile.sums);
    for (int mailbox = piece.end_collected - 1; mailbox >= piece.first_collected; --mailbox) {
      handover.receive_and_add(mailbox * kTeamWarps + warp, tile.sums);
    }
    tile.template update<sizeof(T) == 16 ? 16 : 36>(
        product_, tile_of_c(piece.tile).block(top, left, kWarpRows, kWarpCols));
  }

  const Product<T>& product_;
  const Schedule& schedule_;
  const unsigned begin_, end_;  // addresses in shared memory
  unsigned position_, phase_ = 0;
};

template <class T, class Block>
__global__ void __launch_bounds__(Block::kThreads, 1)
    tiled_kernel(const __grid_constant__ Product<T> product, const __grid_constant__ Schedule schedule,
                 unsigned ring_bytes, const __grid_constant__ Handover handover,
                 const __grid_constant__ Engine engine) {
#if __CUDA_ARCH__ >= 800
  extern __shared__ __align__(128) char ring[];
  Block(product, schedule, ring, ring_bytes).run(handover, engine);
#else
  __trap();  // the planner does not choose it
#endif
}

}  // namespace gemmlab::cuda
