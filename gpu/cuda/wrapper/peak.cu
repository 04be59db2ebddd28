// A plug-in that measures the card's ceilings: arithmetic with no memory traffic, and a plain copy.
#include <algorithm>

#include "wrapper.h"

namespace {

constexpr int kChains = 8, kThreads = 256;

enum Unit { kFloats, kDoubles, kDoubleTensors, kHalfTensors };

// Multiply-adds for each thread, chain and round. It is 0 where the card lacks the unit.
__device__ int steps_done;

template <Unit unit, class T>
__global__ void spin(T factor, int rounds) {
  T sums[kChains][4];
#pragma unroll
  for (int e = 0; e < 4 * kChains; ++e)
    sums[e / 4][e % 4] = threadIdx.x + e;  // all different, or the compiler merges them
  int steps = 0;
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (T(&c)[4] : sums) {
      if constexpr (unit == kFloats || unit == kDoubles) {
        for (T& sum : c) sum = fma(sum, factor, factor);
        steps = 4;
      } else if constexpr (unit == kDoubleTensors) {
#if __CUDA_ARCH__ >= 900
        asm volatile(
            "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, "
            "{%0,%1,%2,%3};"
            : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
            : "d"(factor));
        steps = 16 * 8 * 8 / 32;
#elif __CUDA_ARCH__ >= 800
        asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%2}, {%0,%1};"
                     : "+d"(c[0]), "+d"(c[1])
                     : "d"(factor));
        steps = 8 * 8 * 4 / 32;
#endif
      } else {
#if __CUDA_ARCH__ >= 800
        asm volatile(
            "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, "
            "{%0,%1,%2,%3};"
            : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
            : "r"(__float_as_uint(factor)));
        steps = 16 * 8 * 16 / 32;
#endif
      }
    }
  }
  T total = 0;
  for (const auto& chain : sums) total += chain[0] + chain[1] + chain[2] + chain[3];
  if (total < 0 || blockIdx.x + threadIdx.x == 0) steps_done = steps;  // the test keeps the sums alive
}

// Hopper's tensor cores reach their peak only through wgmma, in which four warps multiply a 64 x 16 tile in
// their registers by a 16 x 64 tile in shared memory.
__global__ void spin_wgmma([[maybe_unused]] float factor, [[maybe_unused]] int rounds) {
  int steps = 0;
  float c[32] = {};
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ __align__(128) float b[16 * 64 / 2];
  for (int at = threadIdx.x; at < 16 * 64 / 2; at += kThreads) b[at] = factor;
  __syncthreads();
  // The tile's address, and the strides between its 8 x 8 blocks, all in units of 16 bytes.
  const unsigned long long descriptor = __cvta_generic_to_shared(b) / 16 | 8ull << 16 | 16ull << 32;
  for (int round = 0; round < rounds; ++round) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#define FOUR(first) "+f"(c[first]), "+f"(c[first + 1]), "+f"(c[first + 2]), "+f"(c[first + 3])
#pragma unroll
    for (int chain = 0; chain < kChains; ++chain) {
      asm volatile(
          "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "
          "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
          "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31}, {%32,%32,%32,%32}, %33, 1, 1, "
          "1, 0;"
          : FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16), FOUR(20), FOUR(24), FOUR(28)
          : "r"(__float_as_uint(factor)), "l"(descriptor));
    }
#undef FOUR
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
  }
  steps = 64 * 64 * 16 / 128;
#endif
  if (c[0] < 0 || blockIdx.x + threadIdx.x == 0) steps_done = steps;
}

template <class T>
double flops_of(void (*kernel)(T, int)) {
  int multiprocessors = 0, steps = 0;
  CHECK_CUDA(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  const int blocks = 4 * multiprocessors, rounds = sizeof(T) == 4 ? 2048 : 512;
  kernel<<<blocks, kThreads>>>(T(0.7), rounds);
  const double seconds = lab::device_seconds([&] { kernel<<<blocks, kThreads>>>(T(0.7), rounds); });
  CHECK_CUDA(cudaMemcpyFromSymbol(&steps, steps_done, sizeof steps));
  return 2.0 * blocks * kThreads * rounds * kChains * steps / seconds;
}

// Bytes read plus bytes written, on far more than L2 holds.
double copy_bandwidth() {
  std::size_t room = 0, total = 0;
  CHECK_CUDA(cudaMemGetInfo(&room, &total));
  const std::size_t bytes = std::min(room / 4, std::size_t{2} << 30) / 256 * 256;
  char* memory = nullptr;
  CHECK_CUDA(cudaMalloc(&memory, 2 * bytes));
  const auto copy = [&] {
    CHECK_CUDA(cudaMemcpyAsync(memory, memory + bytes, bytes, cudaMemcpyDeviceToDevice));
  };
  const double seconds =
      std::min({lab::device_seconds(copy), lab::device_seconds(copy), lab::device_seconds(copy)});
  CHECK_CUDA(cudaFree(memory));
  return 2.0 * bytes / seconds;
}

}  // namespace

void gemmlab_run(const lab::Call* call, lab::Outcome* outcome) {
  *outcome = lab::or_why_stopped([&] {
    using lab::Precision;
    static const double bandwidth = copy_bandwidth();
    double flops = flops_of(spin<kDoubleTensors, double>);
    const bool wide = call->precision == Precision::kDouble || call->precision == Precision::kDoubleComplex;
    flops = std::max(flops, wide ? flops_of(spin<kDoubles, double>) : flops_of(spin<kFloats, float>));
    if (call->precision == Precision::kHalf)
      flops = std::max({flops, flops_of(spin<kHalfTensors, float>), flops_of(spin_wgmma)});
    return lab::Outcome{.peak_flops = flops, .bandwidths = {0, 0, 0, bandwidth}};
  });
}
