// The instructions that only Hopper has. A cluster is a group of blocks that run side by side, and can reach
// each other's shared memory and barriers. wgmma is a tensor-core instruction for a whole warpgroup of four
// warps. It reads its operands from shared memory by itself, and runs while the warps go on.
#pragma once

#include "ptx.cuh"

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
namespace gemmlab::cuda {

// True in one lane of the warp. Unlike a test of threadIdx, it tells the compiler that only one lane goes on.
GEMMLAB_DEVICE bool is_elected() {
  unsigned elected;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }" : "=r"(elected));
  return elected;
}

GEMMLAB_DEVICE void sync_cluster() {
  asm volatile("barrier.cluster.arrive;\n barrier.cluster.wait;" ::: "memory");
}

// Arrives at this barrier's counterpart in block `rank` of the cluster.
GEMMLAB_DEVICE void arrive_in_block(Barrier& barrier, unsigned rank) {
  asm volatile(
      "{ .reg .b32 there; mapa.shared::cluster.u32 there, %0, %1; mbarrier.arrive.shared::cluster.b64 _, "
      "[there]; }" ::"r"(shared_address(&barrier)),
      "r"(rank)
      : "memory");
}

// Has the TMA fetch contiguous bytes. They count towards those that `full` expects.
GEMMLAB_DEVICE void tma_load_bytes(void* to, const void* from, unsigned bytes, Barrier& full) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
          shared_address(to)),
      "l"(from), "r"(bytes), "r"(shared_address(&full))
      : "memory");
}

// A multicast reads global memory once, and delivers to the same place in each block that its mask names.
constexpr std::uint16_t kBothBlocks = 0b11;

GEMMLAB_DEVICE void tma_multicast_bytes(void* to, const void* from, unsigned bytes, Barrier& full) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], %2, "
      "[%3], %4;" ::"r"(shared_address(to)),
      "l"(from), "r"(bytes), "r"(shared_address(&full)), "h"(kBothBlocks)
      : "memory");
}

// Tells wgmma where an operand lies in shared memory. It reads core matrices of 8 lines x 16 bytes, and the
// two offsets, which the PTX manual defines for each layout, say how many bytes apart those are.
class MatrixDescriptor {
 public:
  GEMMLAB_DEVICE MatrixDescriptor(const void* start, unsigned leading_offset, unsigned stride_offset)
      : bits_((shared_address(start) & 0x3ffff) >> 4 | leading_offset >> 4 << 16 |
              std::uint64_t{stride_offset} >> 4 << 32) {}

  // The bits for an operand that starts `bytes` further on.
  GEMMLAB_DEVICE std::uint64_t after(unsigned bytes) const { return bits_ + (bytes >> 4); }

 private:
  std::uint64_t bits_;
};

// wgmma instructions are issued in groups: begin one, issue them, commit the group, and later wait for it.
GEMMLAB_DEVICE void begin_wgmma_group() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
GEMMLAB_DEVICE void commit_wgmma_group() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

template <int StillRunning>
GEMMLAB_DEVICE void wait_for_wgmma_groups() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(StillRunning) : "memory");
}

// The compiler does not know that wgmma writes its sums later. This keeps it from reading one too early.
GEMMLAB_DEVICE void mark_as_changed(int& sum) { asm volatile("" : "+r"(sum)); }

#define GEMMLAB_4(as, i) as(c[i]), as(c[i + 1]), as(c[i + 2]), as(c[i + 3])
#define GEMMLAB_16(as, i) GEMMLAB_4(as, i), GEMMLAB_4(as, i + 4), GEMMLAB_4(as, i + 8), GEMMLAB_4(as, i + 12)
#define GEMMLAB_64(as, i) \
  GEMMLAB_16(as, i), GEMMLAB_16(as, i + 16), GEMMLAB_16(as, i + 32), GEMMLAB_16(as, i + 48)
#define GEMMLAB_128_SUMS                                                                                  \
  "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, " \
  "%22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, "  \
  "%42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, "  \
  "%62, %63, %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, "  \
  "%82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, "      \
  "%101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, "      \
  "%117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127}"

// A warpgroup starts C += A B if `add`, and else C = A B. A is 64 x 32 signed bytes, and B is 32 x 256.
// In warp w, with g = lane / 4 and t = lane % 4, c[i] is C(16 w + g + 8 (i / 2 % 2), 8 (i / 4) + 2 t + i %
// 2).
GEMMLAB_DEVICE void wgmma_int8(int (&c)[128], std::uint64_t a, std::uint64_t b, bool add) {
  asm volatile(
      "{ .reg .pred add; setp.ne.b32 add, %130, 0;"
      "wgmma.mma_async.sync.aligned.m64n256k32.s32.s8.s8 " GEMMLAB_128_SUMS ", %128, %129, add; }"
      : GEMMLAB_64("+r", 0), GEMMLAB_64("+r", 64)
      : "l"(a), "l"(b), "r"(int{add}));
}

}  // namespace gemmlab::cuda
#endif
