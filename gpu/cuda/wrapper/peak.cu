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

template <Unit unit, class T>
double flops_of() {
  int multiprocessors = 0, steps = 0;
  CHECK_CUDA(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  const int blocks = 4 * multiprocessors, rounds = sizeof(T) == 4 ? 2048 : 512;
  spin<unit><<<blocks, kThreads>>>(T(0.7), rounds);
  const double seconds = lab::device_seconds([&] { spin<unit><<<blocks, kThreads>>>(T(0.7), rounds); });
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
    double flops = flops_of<kDoubleTensors, double>();
    const bool wide = call->precision == Precision::kDouble || call->precision == Precision::kDoubleComplex;
    flops = std::max(flops, wide ? flops_of<kDoubles, double>() : flops_of<kFloats, float>());
    if (call->precision == Precision::kHalf) flops = std::max(flops, flops_of<kHalfTensors, float>());
    return lab::Outcome{.peak_flops = flops, .bandwidths = {0, 0, 0, bandwidth}};
  });
}
