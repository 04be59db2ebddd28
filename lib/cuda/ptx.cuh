// The instructions that C++ has no words for, in PTX, NVIDIA's assembly language. Most functions wrap one
// instruction, and the PTX manual has the details under the name in its string. Those that only the wgmma
// kernel needs are in hopper.cuh.
#pragma once

#include <cstdint>

#include "arithmetic.cuh"

namespace gemmlab::cuda {

// The shuffle shows the compiler that the whole warp agrees, so that branches on the result are cheap.
GEMMLAB_DEVICE int warp_index() { return __shfl_sync(~0U, threadIdx.x / 32, 0); }

// A kernel may be started while the one before it is ending. It must call this before it touches memory.
GEMMLAB_DEVICE void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;\n griddepcontrol.wait;" ::: "memory");
#endif
}

// A warp does C += A B on the tensor cores, where A is 16 x K and B is K x 8. Each lane holds a fragment: a
// few entries of each matrix. With g = lane / 4 and t = lane % 4,
//
//     a[i] is A(g + 8 (i % 2), t + 4 (i / 2))
//     b[i] is B(t + 4 i, g)
//     ci   is C(g + 8 (i / 2), 2 t + i % 2)
template <int K>
GEMMLAB_DEVICE void mma(double& c0, double& c1, double& c2, double& c3, const double* a, const double* b) {
#if __CUDA_ARCH__ >= 900
  // The longest form goes first. It reads and writes the sums least often, which saves power.
#pragma unroll
  for (int done = 0; done + 16 <= K; done += 16, a += 8, b += 4) {
    asm("mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7,%8,%9,%10,%11}, "
        "{%12,%13,%14,%15}, {%0,%1,%2,%3};"
        : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3)
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(a[4]), "d"(a[5]), "d"(a[6]), "d"(a[7]), "d"(b[0]),
          "d"(b[1]), "d"(b[2]), "d"(b[3]));
  }
  if constexpr (K % 16 >= 8) {
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3)
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
    a += 4, b += 2;
  }
  if constexpr (K % 8 == 4) {
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3)
        : "d"(a[0]), "d"(a[1]), "d"(b[0]));
  }
#elif __CUDA_ARCH__ >= 800
#pragma unroll
  for (int i = 0; i < K / 2; ++i) {
    double &left = i % 2 ? c2 : c0, &right = i % 2 ? c3 : c1;
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+d"(left), "+d"(right)
        : "d"(a[i]), "d"(b[i / 2]));
  }
#endif
}

// The rest needs compute capability 8.0.

GEMMLAB_DEVICE unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

template <class T>
GEMMLAB_DEVICE T* at_shared_address(unsigned address) {
  return static_cast<T*>(__cvta_shared_to_generic(address));
}

// Returns its argument in a way that the compiler cannot see through, so the value stays in a register. The
// compiler would rather save the register, and work the value out again in every turn of a loop.
GEMMLAB_DEVICE unsigned in_register(unsigned value) { return __shfl_xor_sync(~0U, value, 0); }

// Like mma() with K = 16, but for halves, which come two to a register.
GEMMLAB_DEVICE void mma_halves(float& c0, float& c1, float& c2, float& c3, const unsigned* a, unsigned b0,
                               unsigned b1) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(c0), "+f"(c1), "+f"(c2), "+f"(c3)
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// Loads fragments of four 8 x 8 matrices of halves from shared memory. Each lane names one line of eight.
template <bool Transpose>
GEMMLAB_DEVICE void load_matrices(unsigned* to, const void* line) {
  if constexpr (Transpose) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(shared_address(line))
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(shared_address(line))
                 : "memory");
  }
}

// Starts a copy to shared memory, or writes zeros there if the source does not exist.
template <int Bytes>
GEMMLAB_DEVICE void copy_async(void* to, const void* from, bool exists) {
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from),
                 "r"(exists ? 16 : 0)
                 : "memory");
  } else if constexpr (Bytes >= 4) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(shared_address(to)), "l"(from),
                 "r"(exists ? Bytes : 0), "n"(Bytes)
                 : "memory");
  } else {  // too small for the instruction
    *static_cast<std::uint16_t*>(to) = exists ? __ldg(static_cast<const std::uint16_t*>(from)) : 0;
  }
}

GEMMLAB_DEVICE void wait_for_own_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

// Like __syncthreads(), but only for the block's first Count threads.
template <int Count>
GEMMLAB_DEVICE void sync_first_threads() {
  asm volatile("bar.sync 1, %0;" ::"n"(Count) : "memory");
}

GEMMLAB_DEVICE void prefetch_to_l2(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// An mbarrier: a barrier in shared memory at which arriving and waiting are separate acts. It has a phase, 0
// or 1, which ends and flips each time that the expected number of threads have arrived.
class Barrier {
 public:
  GEMMLAB_DEVICE void init(int arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals) : "memory");
  }

  GEMMLAB_DEVICE void arrive() {
    asm volatile("{ .reg .b64 state; mbarrier.arrive.shared.b64 state, [%0]; }" ::"r"(shared_address(this))
                 : "memory");
  }

  // Arrives once the copies that this thread has started have landed. If some were ordinary stores, it must
  // also arrive in the ordinary way, which makes those visible.
  template <bool AllAsynchronous>
  GEMMLAB_DEVICE void arrive_after_copies() {
    if constexpr (AllAsynchronous) {
      asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(shared_address(this)) : "memory");
    } else {
      asm volatile("cp.async.mbarrier.arrive.shared.b64 [%0];" ::"r"(shared_address(this)) : "memory");
      arrive();
    }
  }

  // Arrives, and holds the phase open until the TMA has delivered this many bytes.
  GEMMLAB_DEVICE void arrive_expecting(unsigned bytes) {
#if __CUDA_ARCH__ >= 900
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(this)), "r"(bytes)
                 : "memory");
#endif
  }

  GEMMLAB_DEVICE void wait_for_end_of(unsigned phase) {
#if __CUDA_ARCH__ >= 900
#define GEMMLAB_MBARRIER_WAIT "mbarrier.try_wait"
#else
#define GEMMLAB_MBARRIER_WAIT "mbarrier.test_wait"
#endif
    for (unsigned ended = 0; !ended;) {
      asm volatile("{ .reg .pred p; " GEMMLAB_MBARRIER_WAIT
                   ".parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                   : "=r"(ended)
                   : "r"(shared_address(this)), "r"(phase)
                   : "memory");
    }
  }

 private:
  std::uint64_t state_;
};

// Where a box starts in each dimension of a tensor map: see tensor_map.h.
struct BoxCorner {
  int along, segment, line, in_batch;
};

// Has the TMA fetch a box. Its bytes count towards those that `full` expects.
GEMMLAB_DEVICE void tma_load(void* to, const void* map, BoxCorner at, Barrier& full) {
  // For capability 12.0, a copy that might go to another block compiles to a call into the driver. The form
  // that stays in the block needs PTX 8.6, which every toolkit that knows 10.0 has.
#if __CUDA_ARCH__ >= 1000
#define GEMMLAB_TMA_DESTINATION "shared::cta"
#else
#define GEMMLAB_TMA_DESTINATION "shared::cluster"
#endif
#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.tensor.4d." GEMMLAB_TMA_DESTINATION
               ".global.mbarrier::complete_tx::bytes [%0], [%1, "
               "{%2,%3,%4,%5}], [%6];" ::"r"(shared_address(to)),
               "l"(map), "r"(at.along), "r"(at.segment), "r"(at.line), "r"(at.in_batch),
               "r"(shared_address(&full))
               : "memory");
#endif
}

GEMMLAB_DEVICE void prefetch_tensor_map(const void* map) {
#if __CUDA_ARCH__ >= 900
  asm volatile("prefetch.tensormap [%0];" ::"l"(map) : "memory");
#endif
}

// Orders this thread's accesses to shared memory before what the TMA does next. A barrier alone does not.
GEMMLAB_DEVICE void fence_for_tma() {
#if __CUDA_ARCH__ >= 900
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

// On Hopper a warpgroup, which is four warps, can hand registers to others. In a block of three warpgroups
// each thread starts with 168. The producer keeps 56, so that the two consumers can have 224.
GEMMLAB_DEVICE void give_up_registers() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("setmaxnreg.dec.sync.aligned.u32 56;");
#endif
}

GEMMLAB_DEVICE void take_registers() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("setmaxnreg.inc.sync.aligned.u32 224;");
#endif
}

}  // namespace gemmlab::cuda
