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

// The median of many short bursts, which ignores interruptions.
template <class T>
double one_thread_peak(double duration) {
  std::vector<double> rates;
  for (const double end = lab::now() + duration; rates.empty() || lab::now() < end;) {
    double flops = 0;
    const double seconds = lab::seconds_of([&] { flops = spin<T>(100'000); });
    rates.push_back(flops / seconds);
  }
  std::sort(rates.begin(), rates.end());
  return rates[rates.size() / 2];
}

}  // namespace

void gemmlab_run(const lab::Call* call, lab::Outcome* outcome) {
  const bool wide =
      call->precision == lab::Precision::kDouble || call->precision == lab::Precision::kDoubleComplex;
  // All the threads spin at once, because they share a power budget, and perhaps cores.
  std::vector<double> rates(std::min(call->threads, gemmlab::usable_cpus()));
  const double duration = rates.size() == 1 ? 0.003 : 0.015;
  std::vector<std::thread> threads;
  threads.reserve(rates.size());
  for (double& rate : rates) {
    threads.emplace_back(
        [=, &rate] { rate = wide ? one_thread_peak<double>(duration) : one_thread_peak<float>(duration); });
  }
  for (std::thread& thread : threads) thread.join();
  outcome->peak_flops = std::accumulate(rates.begin(), rates.end(), 0.0);
}
