// A plug-in that measures this processor's ceilings: multiply-adds with no memory traffic, and plain reading.
#include <gemmlab/caches.h>
#include <gemmlab/cpus.h>

#include <algorithm>
#include <numeric>
#include <thread>
#include <vector>

#include "call.h"

namespace {

// Enough independent chains to hide the latency in every pipe, and few enough to stay in registers.
#if defined(__AVX512F__)
constexpr int kVectorBytes = 64, kChains = 24;
#elif defined(__AVX__)
constexpr int kVectorBytes = 32, kChains = 12;
#elif defined(__aarch64__)
constexpr int kVectorBytes = 16, kChains = 24;
#else
constexpr int kVectorBytes = 16, kChains = 12;
#endif

template <class T>
[[gnu::noinline]] double spin(int rounds) {
  using Vector [[gnu::vector_size(kVectorBytes)]] = T;
  volatile T unknown = T(0.999);  // to the optimiser
  const Vector factor = unknown - Vector{};
  Vector chains[kChains];
  for (Vector& chain : chains) chain = unknown - Vector{};
  for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 24
    for (Vector& chain : chains) chain = chain * factor + factor;
  }
  Vector sum{};
  for (const Vector& chain : chains) sum += chain;
  for (unsigned lane = 0; lane < kVectorBytes / sizeof(T); ++lane) unknown = sum[lane];
  return 2.0 * rounds * kChains * kVectorBytes / sizeof(T);
}

struct alignas(64) Lines {
  using Vector [[gnu::vector_size(kVectorBytes)]] = long;
  Vector vectors[8];
};

// Returns the bytes read.
[[gnu::noinline]] double read_all(const std::vector<Lines>& buffer, long passes) {
  Lines sums{};
  for (long pass = 0; pass < passes; ++pass) {
    for (const Lines& lines : buffer) {
      for (int v = 0; v < 8; ++v) sums.vectors[v] += lines.vectors[v];
    }
    asm volatile("" : : "r"(buffer.data()) : "memory");  // each pass must read again
  }
  for (int v = 1; v < 8; ++v) sums.vectors[0] += sums.vectors[v];
  [[maybe_unused]] const volatile Lines::Vector kept = sums.vectors[0];
  return double(passes) * double(buffer.size() * sizeof(Lines));
}

// The median of many short bursts, which ignores interruptions. `burst` returns the work that it did.
template <class Burst>
double median_rate(double duration, const Burst& burst) {
  std::vector<double> rates;
  for (const double end = lab::now() + duration; rates.size() < 3 || lab::now() < end;) {
    double work = 0;
    const double seconds = lab::seconds_of([&] { work = burst(); });
    rates.push_back(work / seconds);
  }
  std::sort(rates.begin(), rates.end());
  return rates[rates.size() / 2];
}

// All the threads run at once, because they share a power budget, the memory, and perhaps cores.
template <class Measure>
double total_rate(int count, const Measure& measure) {
  std::vector<double> rates(count);
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (double& rate : rates) threads.emplace_back([&] { rate = measure(); });
  for (std::thread& thread : threads) thread.join();
  return std::accumulate(rates.begin(), rates.end(), 0.0);
}

// Each level is read through a buffer that fits it easily and overflows the level before.
lab::Bandwidths bandwidths(int threads) {
  const gemmlab::Caches caches = gemmlab::this_cores_caches();
  const long in_l3 = std::min(4 * caches.l2, caches.l3 / 2 / threads);
  const long sizes[] = {caches.l1 / 2, caches.l2 / 2, in_l3 > caches.l2 ? in_l3 : 0,
                        std::clamp(8 * caches.l3, 64L << 20, 256L << 20) / threads};
  lab::Bandwidths rates{};
  for (int level = 0; level < 4; ++level) {
    if (sizes[level] == 0) continue;
    rates[level] = total_rate(threads, [&] {
      const std::vector<Lines> buffer(sizes[level] / sizeof(Lines));
      return median_rate(0.015, [&] { return read_all(buffer, 1 + (8 << 20) / sizes[level]); });
    });
  }
  return rates;
}

}  // namespace

void gemmlab_run(const lab::Call* call, lab::Outcome* outcome) {
  const int threads = std::min(call->threads, gemmlab::usable_cpus());
  if (call->task == lab::Task::kBandwidth) {
    outcome->bandwidths = bandwidths(threads);
    outcome->vector_bits = 8 * kVectorBytes;
    return;
  }
  const bool wide = lab::is_wide(call->precision);
  outcome->peak_flops = total_rate(threads, [=] {
    return median_rate(threads == 1 ? 0.003 : 0.015,
                       [=] { return wide ? spin<double>(100'000) : spin<float>(100'000); });
  });
}
