// The model of the caches, and the counts that follow from a kernel's records.
#include "testcpp/trace/cpu/counter.h"

#include <gmock/gmock.h>

#include <random>

namespace lab {
namespace {

// The definition of a cache that evicts the least recently used.
bool touch_slowly(std::vector<Line>& lines, Line line, std::size_t room) {
  const bool hit = std::erase(lines, line) > 0;
  lines.push_back(line);
  if (lines.size() > room) lines.erase(lines.begin());
  return hit;
}

TEST(Cache, AgreesWithItsDefinition) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 30; ++trial) {
    const std::size_t sets = std::size_t{1} << random() % 4, ways = 1 + random() % 6,
                      stride = 1 + random() % 8;
    Cache cache(long(sets * ways * kLineBytes), long(ways));
    std::vector<std::vector<Line>> of_set(sets);
    std::vector<Line> anywhere;
    for (int access = 0; access < 1000; ++access) {
      const Line line = random() % (2 * sets * ways) * stride;
      const bool hit = touch_slowly(of_set[line % sets], line, ways),
                 had_room = touch_slowly(anywhere, line, sets * ways);
      ASSERT_EQ(cache.touch(line), hit ? Cache::kHit : had_room ? Cache::kConflict : Cache::kMiss);
    }
  }
}

class Records : public testing::Test {
 protected:
  enum Site : std::uint32_t { kLoad = 0, kStore = 2, kMaskedLoad = 4 };

  Records()
      : counter_(*assembly_, {.a = {.data = a_, .bytes = sizeof a_}, .c = {.data = c_, .bytes = sizeof c_}},
                 {}) {}

  void add(Site site, const double* address, int log = 0, std::uint32_t extent = 0) {
    const Record record{std::uintptr_t(address), site, extent};
    counter_.count(log, &record, &record + 1);
  }
  Counts total() {
    Trace trace{assembly_};
    counter_.fill_in(trace);
    return trace.total();
  }

  alignas(64) double a_[16], c_[16], buffer_[16];

 private:
  std::shared_ptr<Assembly> assembly_ = std::make_shared<Assembly>(
      "f:\nvmovsd (%rsi), %xmm0\nvmovsd %xmm0, (%rdi)\nvmovupd (%rsi), %zmm0{%k1}{z}");
  Counter counter_;
};

TEST_F(Records, ABufferBecomesWhatItWasFilledFrom) {
  add(kLoad, buffer_);
  add(kLoad, a_);
  add(kStore, buffer_);
  add(kLoad, buffer_);
  const Counts counts = total();
  EXPECT_EQ(counts.regions[kOtherMemory].loads, 1);
  EXPECT_EQ(counts.regions[kPackedA].accesses(), 2);
}

TEST_F(Records, AMaskedLoadTouchesOnlyItsLanes) {
  add(kMaskedLoad, a_ + 4, 0, 0b0110);
  add(kMaskedLoad, a_ + 8, 0, 0xff00);
  const Traffic a = total().regions[kMatrixA];
  EXPECT_THAT((std::array{a.loads, a.bytes_loaded, a.misses[0], a.splits}),
              testing::ElementsAre(1, 16, 1, 0));
}

TEST_F(Records, SharingIsFalseOnlyBetweenDifferentEntriesOfALine) {
  for (const int thread : {1, 0, 1, 0}) {
    add(kStore, c_ + thread, thread);
    add(kStore, c_ + 8, thread);
  }
  EXPECT_EQ(total().regions[kMatrixC].falsely_shared, 2);
}

TEST_F(Records, AForgedSiteIsIgnored) {
  add(Site{6}, a_);
  EXPECT_EQ(total().all().accesses(), 0);
}

}  // namespace
}  // namespace lab
