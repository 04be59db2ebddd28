// The instructions that only Hopper has: clusters of blocks, and tensor cores that read shared memory
// themselves.
#pragma once

#include "lib/cuda/ptx.cuh"

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
namespace gemmlab::cuda {

GEMMLAB_DEVICE void sync_cluster() {
  asm volatile("barrier.cluster.arrive;\n barrier.cluster.wait;" ::: "memory");
}

// Arrives at the barrier that lies where this one does, in another block of the cluster.
GEMMLAB_DEVICE void arrive_in_block(Barrier& barrier, unsigned rank) {
  asm volatile(
      "{ .reg .b32 there; mapa.shared::cluster.u32 there, %0, %1; mbarrier.arrive.shared::cluster.b64 _, "
      "[there]; }" ::"r"(shared_address(&barrier)),
      "r"(rank)
      : "memory");
}

GEMMLAB_DEVICE void copy_bytes(void* to, const void* from, unsigned bytes, Barrier& filled) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
          shared_address(to)),
      "l"(from), "r"(bytes), "r"(shared_address(&filled))
      : "memory");
}

// The same, to both blocks of a pair, for the price of one read.
GEMMLAB_DEVICE void copy_bytes_to_pair(void* to, const void* from, unsigned bytes, Barrier& filled) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], %2, "
      "[%3], %4;" ::"r"(shared_address(to)),
      "l"(from), "r"(bytes), "r"(shared_address(&filled)), "h"(std::uint16_t{3})
      : "memory");
}

// Tells the tensor cores of cells of 8 rows x 16 bytes in shared memory, and how far apart they are each way.
GEMMLAB_DEVICE std::uint64_t describe_cells(const void* first, unsigned along_k, unsigned down) {
  return (shared_address(first) & 0x3ffff) >> 4 | along_k >> 4 << 16 | std::uint64_t{down} >> 4 << 32;
}

GEMMLAB_DEVICE void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
GEMMLAB_DEVICE void commit_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

// Until at most `Pending` commits are still under way.
template <int Pending>
GEMMLAB_DEVICE void await_products(int (&sums)[128]) {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
  if constexpr (Pending == 0) {
#pragma unroll
    for (int& sum : sums) asm volatile("" : "+r"(sum));  // or the compiler might read them earlier
  }
}

#define GEMMLAB_4(i) "+r"(c[i]), "+r"(c[i + 1]), "+r"(c[i + 2]), "+r"(c[i + 3])
#define GEMMLAB_16(i) GEMMLAB_4(i), GEMMLAB_4(i + 4), GEMMLAB_4(i + 8), GEMMLAB_4(i + 12)
#define GEMMLAB_64(i) GEMMLAB_16(i), GEMMLAB_16(i + 16), GEMMLAB_16(i + 32), GEMMLAB_16(i + 48)

// Four warps start c = a b, or c += a b, on 64 x 32 and 32 x 256 signed bytes. In warp w, with g = lane / 4
// and t = lane % 4, c[i] is (16 w + g + 8 (i / 2 % 2), 8 (i / 4) + 2 t + i % 2).
GEMMLAB_DEVICE void start_int8_product(int (&c)[128], std::uint64_t a, std::uint64_t b, bool add) {
  asm volatile(
      "{ .reg .pred add; setp.ne.b32 add, %130, 0; wgmma.mma_async.sync.aligned.m64n256k32.s32.s8.s8 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, "
      "%22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, "
      "%42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, "
      "%62, %63, %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, "
      "%82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, "
      "%101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, "
      "%117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127 "
      "}, %128, %129, add; }"
      : GEMMLAB_64(0), GEMMLAB_64(64)
      : "l"(a), "l"(b), "r"(int{add}));
}

}  // namespace gemmlab::cuda
#endif
