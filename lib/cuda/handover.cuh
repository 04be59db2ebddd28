// Passes a warp's sums to the same warp of another block, through global memory.
#pragma once

#include <cuda/atomic>

#include "arithmetic.cuh"

namespace gemmlab::cuda {

struct Handover {
  void* sums;
  unsigned long long* flags;  // null if a second kernel adds up the slices instead
  // Unique to this launch, so that the flags need no clearing before it.
  unsigned long long ready;

  // Here a mailbox is one warp's share of what the schedule calls one.
  template <class N, int Entries>
  GEMMLAB_DEVICE void send(int mailbox, const N (&values)[Entries]) const {
    N* to = lane_start<N, Entries>(mailbox);
#pragma unroll
    for (int e = 0; e < Entries; ++e) to[32 * e] = values[e];
    __syncwarp();
    if (threadIdx.x % 32 == 0) Flag(flags[mailbox]).store(ready, ::cuda::memory_order_release);
  }

  template <class N, int Entries>
  GEMMLAB_DEVICE void receive_and_add(int mailbox, N (&values)[Entries]) const {
    while (Flag(flags[mailbox]).load(::cuda::memory_order_acquire) != ready) {
    }
    __syncwarp();
    // A CUDA graph replays the launch with the same value.
    if (threadIdx.x % 32 == 0) Flag(flags[mailbox]).store(0, ::cuda::memory_order_relaxed);
    const N* from = lane_start<N, Entries>(mailbox);
#pragma unroll
    for (int e = 0; e < Entries; ++e) add(values[e], from[32 * e]);
  }

 private:
  using Flag = ::cuda::atomic_ref<unsigned long long, ::cuda::thread_scope_device>;

  template <class N, int Entries>
  GEMMLAB_DEVICE N* lane_start(int mailbox) const {
    return static_cast<N*>(sums) + mailbox * 32 * Entries + threadIdx.x % 32;
  }
};

}  // namespace gemmlab::cuda
