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

// Waits for every thread of the cluster. It orders no memory access, except the setting up of barriers.
GEMMLAB_DEVICE void sync_cluster() {
  asm volatile(
      "fence.mbarrier_init.release.cluster;\n barrier.cluster.arrive.relaxed;\n barrier.cluster.wait;" ::
          : "memory");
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

GEMMLAB_DEVICE void tma_multicast(void* to, const void* map, BoxCorner at, Barrier& full) {
  asm volatile(
      "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], "
      "[%1, {%2,%3,%4,%5}], [%6], %7;" ::"r"(shared_address(to)),
      "l"(map), "r"(at.along), "r"(at.segment), "r"(at.line), "r"(at.in_batch), "r"(shared_address(&full)),
      "h"(kBothBlocks)
      : "memory");
}

// Has the TMA store a box from shared memory. What sticks out of the matrix is dropped.
GEMMLAB_DEVICE void tma_store(const void* map, BoxCorner at, const void* from) {
  asm volatile(
      "cp.async.bulk.tensor.4d.global.shared::cta.bulk_group [%0, {%1,%2,%3,%4}], [%5];"
      "cp.async.bulk.commit_group;" ::"l"(map),
      "r"(at.along), "r"(at.segment), "r"(at.line), "r"(at.in_batch), "r"(shared_address(from))
      : "memory");
}

// After this, the shared memory behind this thread's stores may be written again.
GEMMLAB_DEVICE void wait_until_tma_stores_have_read() {
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

GEMMLAB_DEVICE unsigned two_halves(float first, float second) {
  unsigned pair;
  asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second));
  return pair;
}

// The reverse of load_matrices().
GEMMLAB_DEVICE void store_matrices(void* line, const unsigned* from) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1,%2,%3,%4};" ::"r"(shared_address(line)),
               "r"(from[0]), "r"(from[1]), "r"(from[2]), "r"(from[3])
               : "memory");
}

// Tells wgmma where an operand lies in shared memory. It reads core matrices of 8 lines x 16 bytes, and the
// two offsets, which the PTX manual defines for each layout, say how many bytes apart those are.
class MatrixDescriptor {
 public:
  GEMMLAB_DEVICE MatrixDescriptor(const void* start, unsigned leading_offset, unsigned stride_offset)
      : bits_((shared_address(start) & 0x3ffff) >> 4 | leading_offset >> 4 << 16 |
              std::uint64_t{stride_offset} >> 4 << 32) {}

  // The same operand, in swizzled lines of 128 bytes.
  GEMMLAB_DEVICE MatrixDescriptor swizzled() const {
    MatrixDescriptor copy = *this;
    copy.bits_ |= std::uint64_t{1} << 62;
    return copy;
  }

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
GEMMLAB_DEVICE void mark_as_changed(float& sum) { asm volatile("" : "+f"(sum)); }

// A thread's sums as the operands of an asm statement, and as their names in its text.
#define GEMMLAB_4(as, i) as(c[i]), as(c[i + 1]), as(c[i + 2]), as(c[i + 3])
#define GEMMLAB_16(as, i) GEMMLAB_4(as, i), GEMMLAB_4(as, i + 4), GEMMLAB_4(as, i + 8), GEMMLAB_4(as, i + 12)
#define GEMMLAB_32(as, i) GEMMLAB_16(as, i), GEMMLAB_16(as, i + 16)
#define GEMMLAB_64(as, i) GEMMLAB_32(as, i), GEMMLAB_32(as, i + 32)
#define GEMMLAB_64_NAMES                                                                            \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, " \
  "%21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, " \
  "%40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, " \
  "%59, %60, %61, %62, %63"
#define GEMMLAB_96_NAMES                                                                            \
  GEMMLAB_64_NAMES                                                                                  \
  ", "                                                                                              \
  "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, " \
  "%83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"
#define GEMMLAB_128_NAMES                                                                              \
  GEMMLAB_96_NAMES                                                                                     \
  ", "                                                                                                 \
  "%96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, %112, " \
  "%113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"

// A warpgroup starts C += A B if `add`, and else C = A B. A is 64 x 32 signed bytes, and B is 32 x 256.
// In warp w, with g = lane / 4 and t = lane % 4,
//
//     c[i] is C(16 w + g + 8 (i / 2 % 2), 8 (i / 4) + 2 t + i % 2)
GEMMLAB_DEVICE void wgmma_int8(int (&c)[128], std::uint64_t a, std::uint64_t b, bool add) {
  asm volatile(
      "{ .reg .pred add; setp.ne.b32 add, %130, 0;"
      "wgmma.mma_async.sync.aligned.m64n256k32.s32.s8.s8 {" GEMMLAB_128_NAMES "}, %128, %129, add; }"
      : GEMMLAB_64("+r", 0), GEMMLAB_64("+r", 64)
      : "l"(a), "l"(b), "r"(int{add}));
}

// The same for halves, with sums in float. A is 64 x 16, and B is 16 x (2 Sums).
template <bool AAlongK, bool BAlongK, int Sums>
GEMMLAB_DEVICE void wgmma_half(float (&c)[Sums], std::uint64_t a, std::uint64_t b, bool add) {
#define GEMMLAB_INPUTS "l"(a), "l"(b), "r"(int{add}), "n"(int{!AAlongK}), "n"(int{!BAlongK})
  if constexpr (Sums == 64) {
    asm volatile(
        "{ .reg .pred add; setp.ne.b32 add, %66, 0; wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 "
        "{" GEMMLAB_64_NAMES "}, %64, %65, add, 1, 1, %67, %68; }"
        : GEMMLAB_64("+f", 0)
        : GEMMLAB_INPUTS);
  } else if constexpr (Sums == 96) {
    asm volatile(
        "{ .reg .pred add; setp.ne.b32 add, %98, 0; wgmma.mma_async.sync.aligned.m64n192k16.f32.f16.f16 "
        "{" GEMMLAB_96_NAMES "}, %96, %97, add, 1, 1, %99, %100; }"
        : GEMMLAB_64("+f", 0), GEMMLAB_32("+f", 64)
        : GEMMLAB_INPUTS);
  } else {
    static_assert(Sums == 128);
    asm volatile(
        "{ .reg .pred add; setp.ne.b32 add, %130, 0; wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 "
        "{" GEMMLAB_128_NAMES "}, %128, %129, add, 1, 1, %131, %132; }"
        : GEMMLAB_64("+f", 0), GEMMLAB_64("+f", 64)
        : GEMMLAB_INPUTS);
  }
#undef GEMMLAB_INPUTS
}

}  // namespace gemmlab::cuda
#endif
