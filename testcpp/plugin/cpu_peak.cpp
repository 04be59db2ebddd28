// A plug-in that measures this processor's peak: multiply-adds on the widest vectors, with no memory traffic.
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

// The upper quartile of many short bursts: it ignores both interruptions and a lucky moment alone on a core.
template <class T>
double one_thread_peak() {
  std::vector<double> rates;
  for (const double end = lab::now() + 0.2; rates.empty() || lab::now() < end;) {
    double flops = 0;
    const double seconds = lab::seconds_of([&] { flops = spin<T>(200'000); });
    rates.push_back(flops / seconds);
  }
  std::sort(rates.begin(), rates.end());
  return rates[rates.size() * 3 / 4];
}

}  // namespace

void gemmlab_run(const lab::Call* call, lab::Outcome* outcome) {
  const bool wide = call->precision == lab::Precision::kDouble || call->precision == lab::Precision::kDoubleComplex;
  std::vector<double> rates(call->threads);
  std::vector<std::thread> threads;
  threads.reserve(rates.size());
  for (double& rate : rates) {
    threads.emplace_back([&rate, wide] { rate = wide ? one_thread_peak<double>() : one_thread_peak<float>(); });
  }
  for (std::thread& thread : threads) thread.join();
  // More threads than CPUs take turns, and each then sees a whole CPU in its best bursts.
  const double crowding = std::max(1.0, 1.0 * call->threads / gemmlab::usable_cpus());
  outcome->peak_flops = std::accumulate(rates.begin(), rates.end(), 0.0) / crowding;
}
