// Stream-K's fix-up: a warp passes its partial sums to the same warp of another block, through a mailbox in
// global memory. The sender writes the sums and then sets a flag, and the receiver waits for the flag.
#pragma once

#include <cuda/atomic>

#include "arithmetic.cuh"
#include "device.h"

namespace gemmlab::cuda {

struct Fixup {
  void* sums;
  MailboxFlag* flags;  // null if a second kernel adds up the slices instead
  MailboxFlag ready;   // a value unique to this launch, so that the flags need no clearing before it

  // A share is one warp's room in a mailbox.
  template <class SumType, int Entries>
  GEMMLAB_DEVICE void send(int share, const SumType (&values)[Entries]) const {
    SumType* to = lane_start<SumType, Entries>(share);
#pragma unroll
    for (int e = 0; e < Entries; ++e) to[32 * e] = values[e];
    __syncwarp();
    if (threadIdx.x % 32 == 0) Atomic(flags[share]).store(ready, ::cuda::memory_order_release);
  }

  template <class SumType, int Entries>
  GEMMLAB_DEVICE void receive_and_add(int share, SumType (&values)[Entries]) const {
    while (Atomic(flags[share]).load(::cuda::memory_order_acquire) != ready) {
    }
    __syncwarp();
    // The flag is cleared because a CUDA graph replays the launch with the same `ready`.
    if (threadIdx.x % 32 == 0) Atomic(flags[share]).store(0, ::cuda::memory_order_relaxed);
    const SumType* from = lane_start<SumType, Entries>(share);
#pragma unroll
    for (int e = 0; e < Entries; ++e) add(values[e], from[32 * e]);
  }

 private:
  using Atomic = ::cuda::atomic_ref<MailboxFlag, ::cuda::thread_scope_device>;

  template <class SumType, int Entries>
  GEMMLAB_DEVICE SumType* lane_start(int share) const {
    return static_cast<SumType*>(sums) + share * 32 * Entries + threadIdx.x % 32;
  }
};

// The workspace holds the sums, and at its end a flag for each of the `warps` that share a mailbox.
inline Fixup make_fixup(const Plan& plan, int warps, void* workspace) {
  auto* const end = reinterpret_cast<MailboxFlag*>(static_cast<char*>(workspace) + plan.workspace_bytes);
  return {workspace, plan.split_k_slices > 1 ? nullptr : end - Index{plan.schedule.mailboxes()} * warps,
          fresh_token()};
}

}  // namespace gemmlab::cuda
