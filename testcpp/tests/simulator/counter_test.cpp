// The cost of one request.
#include "testcpp/trace/cuda/counter.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

namespace {

using simulator::Request;

Request strided(unsigned bytes, unsigned stride, unsigned lanes_alike = 1) {
  Request request{{}, ~0U, bytes};
  for (unsigned lane = 0; lane < 32; ++lane) request.addresses[lane] = lane / lanes_alike * stride;
  return request;
}

TEST(Counter, KnowsTheTextbookCases) {
  const auto wavefronts = [](const Request& request) {
    return simulator::count_wavefronts(request).transactions;
  };
  EXPECT_EQ(wavefronts(strided(4, 4)), 1);
  EXPECT_EQ(wavefronts(strided(4, 0)), 1);
  EXPECT_EQ(wavefronts(strided(4, 32 * 4)), 32);
  EXPECT_EQ(wavefronts(strided(4, 33 * 4)), 1);
  EXPECT_EQ(wavefronts(strided(8, 8)), 2);
  EXPECT_EQ(wavefronts(strided(8, 8, 2)), 1);
  EXPECT_EQ(wavefronts(strided(16, 16)), 4);
  EXPECT_EQ(wavefronts(strided(16, 32)), 8);
}

TEST(Counter, AgreesWithCountingByteByByte) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    Request request{{}, unsigned(random()) | 1, 1U << random() % 5};
    std::set<unsigned> sectors;
    std::map<unsigned, std::set<unsigned>> words_of_bank;
    for (unsigned lane = 0, range = 1 + random() % 300; lane < 32; ++lane) {
      request.addresses[lane] = random() % range * request.bytes;
      for (unsigned byte = 0; byte < request.bytes && (request.lanes >> lane & 1); ++byte) {
        const unsigned address = request.addresses[lane] + byte;
        sectors.insert(address / 32);
        words_of_bank[address / 4 % 32].insert(address / 4);
      }
    }
    std::int64_t busiest = 0;
    for (const auto& [bank, words] : words_of_bank)
      busiest = std::max<std::int64_t>(busiest, std::ssize(words));
    const lab::AccessCounts shared = simulator::count_wavefronts(request);
    ASSERT_EQ(simulator::count_sectors(request).transactions, std::ssize(sectors));
    ASSERT_TRUE(request.bytes > 4 ? shared.transactions >= busiest : shared.transactions == busiest);
    ASSERT_LE(shared.fewest_transactions, shared.transactions);
  }
}

}  // namespace
