#include "lib/plan.h"

#include <gtest/gtest.h>

#include "lib/workspace.h"
#include "testcpp/harness/random.h"

namespace gemmlab {
namespace {

constexpr TileShape kAvx512Tile{24, 8, 8, 8}, kAvx2Tile{8, 6, 4, 8}, kNeonTile{8, 5, 2, 8};
constexpr Caches kZen3{32 << 10, 512 << 10, 32 << 20}, kZen5{48 << 10, 1 << 20, 32 << 20};

Shape plain(Index m, Index n, Index k) { return {m, n, k, 1, m, 1, k, true}; }

template <class Check>
void for_random_plans(const Check& check) {
  lab::Random random(3);
  const auto size = [&] { return random.between(1, Index{1} << random.between(1, 30)); };
  for (int round = 0; round < 20'000 && !testing::Test::HasFailure(); ++round) {
    Shape shape = plain(size(), size(), size());
    if (random.bits() % 2) shape.a_row_stride = shape.k, shape.a_col_stride = 1;
    if (random.bits() % 2) shape.b_row_stride = shape.n, shape.b_col_stride = 1;
    const TileShape tile = random.one_of({kAvx512Tile, kAvx2Tile, kNeonTile});
    const Caches caches =
        random.one_of({kZen3, kZen5, Caches{1, 1, 1}, Caches{1 << 30, 1 << 30, Index{1} << 40}});
    const auto threads = static_cast<int>(random.between(1, 70));
    SCOPED_TRACE(round);
    check(shape, tile, caches, threads, make_plan(shape, tile, caches, threads));
  }
}

TEST(Plan, WorkingMemoryIsBoundedWhateverTheSize) {
  for_random_plans([](const Shape&, const TileShape& tile, const Caches&, int, const Plan& plan) {
    EXPECT_LE((plan.packed_a_size() + plan.packed_b_size()) * 8, 10 << 20);
    EXPECT_LE((tile.mr + tile.nr) * plan.kc * 8, Index{Reserve::kBytes});
  });
}

TEST(Plan, TheOrderOfSumsIgnoresTheThreadCount) {
  for_random_plans(
      [](const Shape& shape, const TileShape& tile, const Caches& caches, int, const Plan& plan) {
        const Plan alone = make_plan(shape, tile, caches, 1);
        EXPECT_EQ(plan.kc, alone.kc);
        EXPECT_EQ(plan.spare_rows, alone.spare_rows);
      });
}

TEST(Plan, OnlyTheBottomOfCEndsInPartOfAVector) {
  for_random_plans(
      [](const Shape& shape, const TileShape& tile, const Caches&, int threads, const Plan& plan) {
        EXPECT_TRUE(plan.part_rows >= shape.m || plan.part_rows % tile.lanes == 0);
        EXPECT_TRUE(plan.mc >= plan.part_rows || plan.mc % tile.lanes == 0);
        EXPECT_LE(plan.threads, threads);
        EXPECT_GT(std::min({plan.mc, plan.nc, plan.kc}), 0);
      });
}

TEST(Plan, BlocksFollowTheCaches) {
  const Plan zen3 = make_plan(plain(7200, 7200, 7680), kAvx2Tile, kZen3, 1);
  const Plan zen5 = make_plan(plain(7200, 7200, 7680), kAvx512Tile, kZen5, 1);
  EXPECT_EQ(std::pair(zen3.mc, zen3.kc), std::pair(Index{104}, Index{334}));
  EXPECT_EQ(std::pair(zen5.mc, zen5.kc), std::pair(Index{192}, Index{384}));
}

TEST(Plan, SmallProblemsAreNeitherPackedNorThreaded) {
  const Plan plan = make_plan(plain(32, 32, 32), kAvx512Tile, kZen5, 64);
  EXPECT_EQ(plan.threads, 1);
  EXPECT_EQ(plan.packed_a_size() + plan.packed_b_size(), 0);
}

TEST(Plan, ThreadsShareALargeSquareAsASquareGrid) {
  const Plan plan = make_plan(plain(4096, 4096, 4096), kAvx512Tile, kZen5, 16);
  EXPECT_EQ(plan.threads, 16);
  EXPECT_EQ(plan.part_rows, 1024);
}

}  // namespace
}  // namespace gemmlab
