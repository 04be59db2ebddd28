// The stages in shared memory, used in a circle. A stage holds one tile of A and one of B, and two barriers.
//
//     producer:   wait until it is empty,  start the copies,  whose landing marks it full
//     consumer:   wait until it is full,   multiply,          mark it empty
//
// Every thread has its own Pipeline, which is that thread's position in the circle. A barrier's phase flips
// each time that all have arrived at it, so a thread knows which phase to wait for by counting its laps.
#pragma once

#include "lib/cuda/ptx.cuh"

namespace gemmlab::cuda {

template <class Stage>
class Pipeline {
 public:
  GEMMLAB_DEVICE Pipeline(char* memory, unsigned bytes)
      : begin_(in_register(shared_address(memory))), end_(in_register(begin_ + bytes)), position_(begin_) {}

  // The whole block calls this, and then synchronises. Thread i sets up stage i, if there is one.
  // `producers` threads must arrive to mark a stage full, and `consumers` threads to mark it empty.
  GEMMLAB_DEVICE void init_barriers(int producers, int consumers) {
    if (threadIdx.x * sizeof(Stage) >= end_ - begin_) return;
    Stage& own = at_shared_address<Stage>(begin_)[threadIdx.x];
    own.full.init(producers);
    own.empty.init(consumers);
    fence_for_tma();
  }

  GEMMLAB_DEVICE Stage& stage() const { return *at_shared_address<Stage>(position_); }

  // These are addresses in shared memory: of the current stage, and of what follows the last stage.
  GEMMLAB_DEVICE unsigned position() const { return position_; }
  GEMMLAB_DEVICE unsigned end() const { return end_; }

  // The producer waits for the consumers' previous lap. On the first lap that returns at once.
  GEMMLAB_DEVICE void wait_until_empty() const { stage().empty.wait_for_end_of(phase_ ^ 1); }
  GEMMLAB_DEVICE void wait_until_full() const { stage().full.wait_for_end_of(phase_); }

  GEMMLAB_DEVICE void mark_empty() const {
    // Without the fence, the TMA could refill the stage while this thread's loads from it are still queued.
    fence_for_tma();
    stage().empty.arrive();
  }

  GEMMLAB_DEVICE void advance() {
    position_ += sizeof(Stage);
    if (position_ != end_) return;
    position_ = begin_;
    phase_ ^= 1;
  }

 private:
  const unsigned begin_, end_;
  unsigned position_, phase_ = 0;
};

}  // namespace gemmlab::cuda
