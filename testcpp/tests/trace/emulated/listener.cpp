// Runs a kernel that has probes, with no harness. Its product must be right, and its records must lie at
// entries of A, B and C, and in every line of them.
#include <gemmlab/kernel.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <set>
#include <thread>

#include "testcpp/trace/cpu/log.h"

namespace {

constexpr Index kSize = 96;
lab::Logs logs;
alignas(64) double matrices[3][kSize * kSize];

// Before the recorder looks for them.
[[gnu::constructor(101)]] void announce_logs() {
  char address[32];
  std::snprintf(address, sizeof address, "%p", static_cast<void*>(&logs));
  setenv(lab::kLogsVariable, address, 1);
}

bool is_right() {
  const auto& [a, b, c] = matrices;
  for (Index entry = 0; entry < kSize * kSize; ++entry) {
    double sum = 0;
    for (Index p = 0; p < kSize; ++p) sum += a[entry % kSize + p * kSize] * b[p + entry / kSize * kSize];
    if (sum != c[entry]) return false;
  }
  return true;
}

}  // namespace

void given_micro_kernel(Index, double, const double*, const double*, Matrix<double>) {}

int main() {
  auto& [a, b, c] = matrices;
  for (Index entry = 0; entry < kSize * kSize; ++entry)
    a[entry] = double(entry % 7), b[entry] = double(entry % 5);
  std::thread kernel([] {
    const auto view = [](int which) { return gemmlab::column_major(matrices[which], kSize, kSize, kSize); };
    gemm(1, view(0), view(1), 1, view(2));
  });

  // A full log makes the kernel wait, which is when its vector registers are at risk.
  lab::Log& log = logs.logs[0];
  while (log.written < lab::Log::kRecords && log.state != lab::Log::kEnded) usleep(1000);
  std::set<std::uintptr_t> lines;
  bool at_entries = true;
  for (; log.state != lab::Log::kEnded || log.read < log.written; std::this_thread::yield()) {
    for (; log.read < log.written; ++log.read) {
      const std::uintptr_t offset =
          log.records[log.read % lab::Log::kRecords].address - std::uintptr_t(matrices);
      if (offset >= sizeof matrices) continue;
      lines.insert(offset / 64);
      at_entries = at_entries && offset % sizeof(double) == 0;
    }
  }
  kernel.join();
  const bool passed =
      is_right() && at_entries && lines.size() == sizeof matrices / 64 && log.written > lab::Log::kRecords;
  std::printf("%s: %lu records, in %zu of %zu lines\n", passed ? "pass" : "FAILED",
              static_cast<unsigned long>(log.written), lines.size(), sizeof matrices / 64);
  return passed ? 0 : 1;
}
