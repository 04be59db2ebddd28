// The advice that follows from the simulator's counts.
#include <gmock/gmock.h>

#include "testcpp/explain/advice.h"

namespace lab {
namespace {

using testing::ElementsAre;

// Of a product of size 256, with this many numbers for each multiply-add, and no waste.
AccessCounts tidy(double numbers, int bytes_in_transaction) {
  const auto bytes = std::int64_t(numbers * 8 * 256 * 256 * 256);
  return {bytes / 256, bytes / bytes_in_transaction, bytes / bytes_in_transaction, bytes};
}

std::vector<std::string> causes(const GpuCounts& counts, bool is_opencl = false) {
  std::vector<std::string> names;
  for (const GpuAdvice& advice : advice_from(counts, is_opencl)) names.push_back(advice.cause);
  return names;
}

TEST(GpuAdvice, ClimbsTheLadder) {
  GpuCounts counts{.problem = {256, 256, 256},
                   .launches = {.launches = 1, .barriers = 64, .blocks = 4, .threads_per_block = 256}};
  counts.totals[kGlobalLoad] = tidy(2, 32);
  counts.totals[kGlobalLoad].transactions *= 4;
  EXPECT_THAT(causes(counts), ElementsAre("uncoalesced", "not-shared"));
  counts.totals[kGlobalLoad] = tidy(2.0 / 32, 32);
  counts.totals[kSharedLoad] = tidy(2, 128);
  EXPECT_THAT(causes(counts), ElementsAre("small-tile"));
  counts.totals[kSharedLoad] = tidy(0.25, 128);
  counts.totals[kSharedLoad].transactions *= 8;
  EXPECT_THAT(causes(counts), ElementsAre("bank-conflicts", "no-overlap"));
  counts.totals[kSharedLoad] = tidy(0.25, 128);
  counts.launches.overlapped_bytes = counts.totals[kGlobalLoad].bytes;
  EXPECT_THAT(causes(counts), ElementsAre("no-tensor-cores"));
  EXPECT_THAT(causes(counts, true), ElementsAre());
}

TEST(GpuAdvice, NamesTheLineThatWastesTheMost) {
  GpuCounts counts{.problem = {256, 256, 256}, .launches = {.threads_per_block = 256}};
  counts.lines = {{{.line = 7}, kGlobalLoad, {10, 400, 400}}, {{.line = 9}, kGlobalLoad, {10, 320, 80}}};
  counts.totals[kGlobalLoad] = {20, 720, 480};
  const GpuAdvice advice = advice_from(counts, true).at(0);
  EXPECT_EQ(advice.at->line, 9);
  EXPECT_THAT(advice.text,
              testing::ContainsRegex("touches 32 sectors .* where 8 would.*work-items.*opencl.md"));
}

}  // namespace
}  // namespace lab
