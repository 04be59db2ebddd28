// A warp that multiplies: the kernel's main loop. Every integer instruction in it costs the FP64 tensor cores
// about a cycle. So each lane works out two offsets beforehand, and every address in the loop is the stage's
// position, plus one of those, plus a constant.
#pragma once

#include "tiling.cuh"

namespace gemmlab::cuda {

template <class Tiling>
class Consumer {
  using T = typename Tiling::T;
  using Accumulator = typename Tiling::Accumulator;
  using TileOfA = typename Tiling::TileOfA;
  using TileOfB = typename Tiling::TileOfB;

  // The terms whose fragments are in registers at one time. A complex term takes twice the registers.
  static constexpr int kTerms = T::kParts == 2 ? 8 : 16;
  static_assert(Tiling::kTeamDepth % kTerms == 0);

 public:
  GEMMLAB_DEVICE Consumer(const Product<T>& product, Pipeline<typename Tiling::Stage>& pipeline,
                          const WarpPosition<Tiling>& position)
      : product_(product), pipeline_(pipeline) {
    const Origin a = Tiling::kHalf ? Accumulator::halves_origin(Tiling::kAAlongK) : Accumulator::a_origin();
    const Origin b = Tiling::kHalf ? Accumulator::halves_origin(Tiling::kBAlongK) : Accumulator::b_origin();
    const int first_term = position.team * Tiling::kTeamDepth;
    a_offset_ = in_register(TileOfA::offset(position.top + a.row, first_term + a.term));
    b_offset_ = in_register(TileOfB::offset(position.left + b.row, first_term + b.term) + sizeof(TileOfA));
  }

  GEMMLAB_DEVICE void add_steps(int steps, Accumulator& tile) {
#pragma unroll 1
    for (; steps > 0; --steps, pipeline_.advance()) {
      pipeline_.wait_until_full();
      add_stage(tile);
      pipeline_.mark_empty();
    }
  }

 private:
  GEMMLAB_DEVICE void add_stage(Accumulator& tile) const {
    using SumType = typename Tiling::SumType;
    const char* const a_start = at_shared_address<char>(pipeline_.position() + a_offset_);
    const char* const b_start = at_shared_address<char>(pipeline_.position() + b_offset_);
#pragma unroll
    for (int first = 0; first < Tiling::kTeamDepth; first += kTerms) {
      const auto a = [&](int i, int p) -> auto& {
        return *reinterpret_cast<const T*>(a_start + TileOfA::offset(i, first + p));
      };
      const auto b = [&](int j, int p) -> auto& {
        return *reinterpret_cast<const T*>(b_start + TileOfB::offset(j, first + p));
      };
      if constexpr (Tiling::kHalf) {
        tile.template add_halves<Tiling::kAAlongK, Tiling::kBAlongK>(a, b);
      } else {
        tile.template add_terms<kTerms>(
            [&](int i, int p) { return convert<SumType>(load_by_parts(a(i, p)), product_.a.conjugate); },
            [&](int j, int p) { return convert<SumType>(load_by_parts(b(j, p)), product_.bt.conjugate); });
      }
    }
  }

  const Product<T>& product_;
  Pipeline<typename Tiling::Stage>& pipeline_;
  unsigned a_offset_, b_offset_;  // bytes from the start of a stage to this lane's first element
};

}  // namespace gemmlab::cuda
