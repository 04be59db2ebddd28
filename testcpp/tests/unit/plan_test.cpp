#include "lib/cpu/gemm/plan.h"

#include <gtest/gtest.h>

#include "lib/cpu/base/workspace.h"
#include "lib/cpu/gemm/cost_model.h"
#include "lib/cpu/kernels/dispatch.h"
#include "rounds.h"
#include "testcpp/harness/problem/random.h"

namespace gemmlab {
namespace {

constexpr TileShape kAvx512Tile{24, 8, 32, 8, 8, true}, kAvx2Tile{8, 6, 12, 4, 8, true};
constexpr Caches kZen3{32 << 10, 512 << 10, 32 << 20}, kZen5{48 << 10, 1 << 20, 32 << 20};

Shape plain(Index m, Index n, Index k) { return {m, n, k, {1, m}, {1, k}, {1, m}}; }

bool is_sweep(const Plan& plan) { return plan.path == Path::kSweepAcross || plan.path == Path::kSweepDown; }

template <class Check>
void for_random_plans(const Check& check) {
  lab::Random random(3);
  const auto size = [&] { return random.between(1, Index{1} << random.between(1, 28)); };
  for (int round = 0; round < test::rounds(20'000) && !testing::Test::HasFailure(); ++round) {
    Shape shape = plain(size(), size(), size());
    if (random.bits() % 2) shape.a = {shape.k, 1};
    if (random.bits() % 2) shape.b = {shape.n, 1};
    if (random.bits() % 4 == 0) shape.c = {shape.n, 1};
    shape.converted = random.bits() % 8 == 0;
    const InstructionSet& set = *usable_instruction_sets()[random.bits() % usable_instruction_sets().size()];
    const TileShape tile =
        random.one_of({set.kernels<float>().shape, set.kernels<double>().shape,
                       set.kernels<std::complex<float>>().shape, set.kernels<std::complex<double>>().shape});
    const Caches caches =
        random.one_of({kZen3, kZen5, Caches{1, 1, 1}, Caches{1 << 30, 1 << 30, Index{1} << 40}});
    const auto threads = static_cast<int>(random.between(1, 70));
    SCOPED_TRACE(round);
    check(shape, tile, caches, threads, make_plan(shape, tile, caches, threads));
  }
}

TEST(Plan, WorkingMemoryIsBoundedWhateverTheSize) {
  for_random_plans([](const Shape&, const TileShape& tile, const Caches&, int, const Plan& plan) {
    EXPECT_LE(plan.buffer_size() * tile.element_bytes, 12 << 20);
    EXPECT_LE(with_least_memory(plan, tile).buffer_size() * tile.element_bytes,
              Index{FallbackBuffer::kBytes});
  });
}

TEST(Plan, NoTuningCanBreakTheBoundsOnMemory) {
  lab::Random random(4);
  const auto bytes = [&] { return random.between(0, Index{1} << random.between(1, 40)); };
  for_random_plans(
      [&](const Shape& shape, const TileShape& tile, const Caches& caches, int threads, const Plan&) {
        const Plan plan = make_plan(shape, tile, caches, threads, CacheBudgets{bytes(), bytes(), bytes()});
        EXPECT_LE(plan.buffer_size() * tile.element_bytes, 12 << 20);
        EXPECT_LE(with_least_memory(plan, tile).buffer_size() * tile.element_bytes,
                  Index{FallbackBuffer::kBytes});
        EXPECT_GT(std::min({plan.mc, plan.nc, plan.kc}), 0);
      });
}

TEST(Plan, TheOrderOfSumsIgnoresTheThreadCount) {
  for_random_plans(
      [](const Shape& shape, const TileShape& tile, const Caches& caches, int, const Plan& plan) {
        const Plan alone = make_plan(shape, tile, caches, 1);
        EXPECT_EQ(plan.kc, alone.kc);
        EXPECT_EQ(plan.fringe_rows, alone.fringe_rows);
        EXPECT_EQ(plan.path, alone.path);
      });
}

TEST(Plan, OnlyTheBottomOfCEndsWithinAVector) {
  for_random_plans(
      [](const Shape& shape, const TileShape& tile, const Caches&, int threads, const Plan& plan) {
        EXPECT_TRUE(plan.partition.rows >= shape.m || plan.partition.rows % tile.lanes == 0);
        EXPECT_TRUE(is_sweep(plan) || plan.mc >= plan.partition.rows || plan.mc % tile.lanes == 0);
        EXPECT_LE(plan.partition.threads, threads);
        EXPECT_GT(std::min({plan.mc, plan.nc, plan.kc}), 0);
      });
}

TEST(Plan, BlocksFollowTheCaches) {
  const Plan zen3 = make_plan(plain(7200, 7200, 7680), kAvx2Tile, kZen3, 1);
  const Plan zen5 = make_plan(plain(7200, 7200, 7680), kAvx512Tile, kZen5, 1);
  EXPECT_EQ(std::pair(zen3.mc, zen3.kc), std::pair(Index{104}, Index{334}));
  EXPECT_EQ(std::pair(zen5.mc, zen5.kc), std::pair(Index{192}, Index{384}));
}

TEST(Plan, EachKindOfShapeTakesItsPath) {
  const auto path = [](const Shape& shape) { return make_plan(shape, kAvx512Tile, kZen5, 1).path; };
  EXPECT_EQ(path(plain(1000, 1000, 1000)), Path::kFiveLoops);
  EXPECT_EQ(path({1000, 1000, 1000, {1, 1000}, {1, 1000}, {2, 2000}}), Path::kBufferedC);
  EXPECT_EQ(path(plain(8, 100'000, 8)), Path::kSweepAcross);
  EXPECT_EQ(path({100'000, 8, 8, {8, 1}, {1, 8}, {1, 100'000}}), Path::kSweepDown);
}

TEST(Plan, SmallProblemsAreNeitherPackedNorThreaded) {
  const Plan plan = make_plan(plain(32, 32, 32), kAvx512Tile, kZen5, 64);
  EXPECT_EQ(plan.partition.threads, 1);
  EXPECT_EQ(plan.buffer_size(), 0);
}

TEST(Plan, ASweepHasASmallKAndWholeTiles) {
  for_random_plans([](const Shape& shape, const TileShape& tile, const Caches&, int, const Plan& plan) {
    if (!is_sweep(plan)) return;
    EXPECT_LE(shape.k, fitted::kThinKSteps);
    EXPECT_TRUE(!plan.pack_a || plan.mc % tile.mr == 0);
  });
}

TEST(Plan, TheChunksOfTheSharesCoverCOnce) {
  for_random_plans([](const Shape& shape, const TileShape& tile, const Caches&, int, const Plan& plan) {
    Index area = 0;
    for (int thread = 0; thread < plan.partition.threads; ++thread) {
      const Region share = plan.partition.share_of(thread, shape.m, shape.n);
      Region rest = share;
      for (int index = 0; index < plan.partition.chunks; ++index) {
        const Region chunk = chunk_of(share, index, plan.partition.chunks, tile);
        ASSERT_EQ(std::pair(chunk.i, chunk.j), std::pair(rest.i, rest.j));
        ASSERT_TRUE(chunk.rows > 0 && chunk.cols >= 0 && chunk.i % tile.lanes == 0);
        ASSERT_TRUE(chunk.rows == rest.rows || chunk.cols == rest.cols);
        if (chunk.rows < rest.rows) {
          rest.i += chunk.rows, rest.rows -= chunk.rows;
        } else {
          rest.j += chunk.cols, rest.cols -= chunk.cols;
        }
        area += chunk.rows * chunk.cols;
      }
      ASSERT_EQ(rest.cols, 0);
    }
    EXPECT_EQ(area, shape.m * shape.n);
  });
}

TEST(Plan, TheLongOperandOfAThinProductIsReadWhereItLies) {
  Shape shape = plain(8, 2000, 2000);
  EXPECT_FALSE(cost_model::transposing_pays(shape, kAvx512Tile));
  EXPECT_FALSE(make_plan(shape, kAvx512Tile, kZen5, 1).pack_b);
  shape = plain(2000, 8, 2000);
  EXPECT_FALSE(make_plan(shape, kAvx512Tile, kZen5, 1).pack_a);
  shape.a = {2000, 1};
  EXPECT_TRUE(cost_model::transposing_pays(shape, kAvx512Tile));
}

TEST(Plan, ThreadsShareALargeSquareAsASquareGrid) {
  const Plan plan = make_plan(plain(4096, 4096, 4096), kAvx512Tile, kZen5, 16);
  EXPECT_EQ(plan.partition.threads, 16);
  EXPECT_EQ(plan.partition.rows, 1024);
}

}  // namespace
}  // namespace gemmlab
