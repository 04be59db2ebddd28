// The GPU library's planners, which need no GPU.
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <set>

#include "lib/cuda/plan.h"
#include "lib/cuda/stream_plan.h"
#include "testcpp/harness/problem/random.h"

namespace gemmlab::cuda {
namespace {

// From NVIDIA's data sheets: multiprocessors, shared memory for a block, capability, and FP32 over FP64.
constexpr Card kT4{40, 64 << 10, 75, 32}, kA100{108, 163 << 10, 80, 2}, kRtx3090{82, 99 << 10, 86, 64},
    kRtx4090{128, 99 << 10, 89, 64}, kH100{132, 227 << 10, 90, 2}, kH20{78, 227 << 10, 90, 44},
    kB200{148, 227 << 10, 100, 2}, kB300{148, 227 << 10, 103, 64}, kRtx5090{170, 99 << 10, 120, 64};

constexpr Card running_code_for(int capability, Card card) {
  card.capability = capability;
  return card;
}

constexpr Element kHalf{2, 1}, kSingle{4, 1}, kDouble{8, 1}, kComplex{8, 2}, kDoubleComplex{16, 2};

Shape plain(Index m, Index n, Index k, Index count = 1) {
  return {m, n, k, count, kDouble, false, true, false};
}

// Walks through every block's units, as the kernel will.
void expect_sound(const Schedule& s, bool has_fixup) {
  std::map<int, std::map<int, int>> covered;   // by tile: from first step to end
  std::map<int, std::pair<int, int>> senders;  // by mailbox: block and tile
  std::set<int> finished;
  for (int block = 0; block < s.blocks; ++block) {
    WorkUnit unit;
    for (int round = 0; (unit = s.unit(block, round)).tile >= 0; ++round) {
      ASSERT_LT(unit.first_step, unit.end_step);
      ASSERT_TRUE(covered[unit.tile].emplace(unit.first_step, unit.end_step).second);
      if (unit.sends_to >= 0) {
        ASSERT_LT(unit.sends_to, s.mailboxes());
        ASSERT_TRUE(senders.emplace(unit.sends_to, std::pair(block, unit.tile)).second);
        continue;
      }
      ASSERT_TRUE(finished.insert(unit.tile).second);
      for (int mailbox = unit.first_received; mailbox < unit.end_received && has_fixup; ++mailbox) {
        // It must have been filled by a block with a lower number, or the two could wait for each other.
        ASSERT_TRUE(senders.contains(mailbox) && senders[mailbox].first < block &&
                    senders[mailbox].second == unit.tile);
        senders.erase(mailbox);
      }
    }
  }
  EXPECT_TRUE(senders.empty() || !has_fixup);
  ASSERT_EQ(finished.size(), s.whole_tiles + s.split_tiles);
  std::set<std::tuple<int, int, int>> places;
  for (const auto& [tile, units] : covered) {
    int step = 0;
    for (const auto& [first, end] : units) ASSERT_EQ(first, std::exchange(step, end));
    ASSERT_EQ(step, s.steps);
    const auto [in_batch, down, across] = s.tile_coord(tile);
    ASSERT_TRUE(down < s.grid.down && across < s.grid.across &&
                places.emplace(in_batch, down, across).second);
  }
}

TEST(CudaPlan, EveryTermOfEveryTileIsDoneOnceAndNobodyWaitsForALaterBlock) {
  lab::Random random(1);
  int with_tails = 0, with_second_kernel = 0;
  for (int round = 0; round < 4000 && !HasFailure(); ++round) {
    const Shape shape = plain(random.between(1, round % 2 ? 900 : 90), random.between(1, 300),
                              random.between(1, 5000), random.between(1, 2));
    const Card card{static_cast<int>(random.between(1, 150)), 227 << 10, 90};
    const auto index = static_cast<int>(random.between(0, 10)),
               slices = static_cast<int>(random.between(1, 5));
    const auto plan = round % 4 == 0 ? sliced_tiled_plan(shape, card, index, slices)
                                     : tiled_plan(shape, card, index, slices, random.bits() % 2);
    if (!plan) continue;
    SCOPED_TRACE(round);
    expect_sound(plan->schedule, plan->split_k_slices == 1);
    with_tails += plan->schedule.tail_blocks > 0;
    with_second_kernel += plan->split_k_slices > 1;
  }
  EXPECT_GT(std::min(with_tails, with_second_kernel), 50);
}

TEST(CudaPlan, StaysWithinTheCardAndTheKernelsLimits) {
  lab::Random random(2);
  std::map<Path, int> paths;
  for (int round = 0; round < 30'000 && !HasFailure(); ++round) {
    const auto size = [&] {
      return random.between(1, Index{1} << random.one_of({1, 2, 2, 4, 6, 10, 14, 22, 33}));
    };
    const auto coin = [&] { return random.bits() % 2 == 0; };
    const Shape given{size(),
                      size(),
                      size() - coin(),
                      coin() ? 1 : size(),
                      random.one_of({kHalf, kSingle, kDouble, kDouble, kComplex, kDoubleComplex}),
                      coin(),
                      coin(),
                      coin(),
                      coin(),
                      1,
                      coin(),
                      coin()};
    if (double(given.m) * double(given.n) * double(given.count) > kMostEntries) continue;
    const Card card =
        random.one_of({kH100, kH100, kH20, kT4, kA100, kRtx3090, kRtx4090, kB200, kB300, kRtx5090});
    const bool may_split = round % 5 != 0;
    const Plan plan = make_plan(given, card, may_split);
    const Shape s = plan.transpose ? given.transposed() : given;
    SCOPED_TRACE(round);
    ++paths[plan.path];
    EXPECT_LE(plan.workspace_bytes, may_split ? kMostWorkspace : 0);
    EXPECT_LE(plan.shared_bytes, card.shared_bytes);
    if (plan.path == Path::kTiled) {
      const BlockShape block = block_shapes(s.element)[plan.shape_index];
      EXPECT_TRUE(card.capability == 90 || (card.capability >= 80 && !block.borrows_registers(s.element)));
      EXPECT_LE(plan.schedule.blocks, card.multiprocessors);
      EXPECT_EQ(Index{plan.schedule.whole_tiles} + plan.schedule.split_tiles,
                s.count * ceil_div(s.m, block.rows) * ceil_div(s.n, block.cols));
      EXPECT_EQ(plan.schedule.steps, ceil_div(s.k, block.depth));
    }
    if (plan.path == Path::kWgmma) {
      EXPECT_TRUE(s.element.is_half() && card.capability == 90 && s.a_suits_tma && s.b_suits_tma);
      EXPECT_LE(plan.schedule.blocks * kClusterBlocks, card.multiprocessors);
    }
    if (plan.path == Path::kCopiesThenWgmma) {
      const Copies& copies = plan.copies;
      EXPECT_GE(copies.a_bytes, s.a_suits_tma ? 0 : 2 * s.count * copies.rows * s.k);
      EXPECT_GE(copies.b_bytes, s.b_suits_tma ? 0 : 2 * s.count * copies.cols * s.k);
      EXPECT_LE(plan_for_piece(s, card, copies, copies.rows, copies.cols).workspace_bytes,
                plan.workspace_bytes - copies.a_bytes - copies.b_bytes);
    }
    EXPECT_TRUE(plan.path != Path::kEntries || s.m * s.n <= kEntryThreads);
    EXPECT_TRUE(plan.path != Path::kRows || (s.count == 1 && s.n <= 4 && s.k <= 4));
    EXPECT_TRUE(plan.path != Path::kDots ||
                (s.count == 1 && s.m <= 4 && s.n <= 4 && plan.split_k_slices > 1));
  }
  EXPECT_EQ(paths.size(), 7);
}

TEST(CudaPlan, SendsEachKindOfShapeItsOwnWay) {
  const auto tile = [](const Plan& plan) {
    const BlockShape block = block_shapes(kDouble)[plan.shape_index];
    return std::pair(block.rows, block.cols);
  };
  EXPECT_EQ(tile(make_plan(plain(4096, 4096, 4096), kH100)), std::pair(128, 128));
  EXPECT_GT(make_plan(plain(4096, 4096, 4096), kH100).schedule.tail_blocks, 0);
  EXPECT_EQ(tile(make_plan(plain(768, 768, 768), kH100)),
            std::pair(96, 48));  // 128 tiles for 132 multiprocessors
  EXPECT_EQ(make_plan(plain(4096, 4096, 4096), kT4).path, Path::kDirect);
  EXPECT_EQ(make_plan(plain(3, 3, 3, 1'000'000), kH100).path, Path::kEntries);
  EXPECT_EQ(make_plan(plain(24, 24, 24, 100'000), kH100).path, Path::kDirect);
  EXPECT_EQ(make_plan(plain(2, 2, 4'000'000), kH100).path, Path::kDots);
  EXPECT_EQ(make_plan(plain(2, 4'000'000, 2), kH100).path, Path::kRows);
}

Shape of(Element element, Shape shape) {
  shape.element = element;
  return shape;
}

TEST(CudaPlan, IsTheOneThatTheManualFollows) {
  const Plan plan = make_plan(plain(4096, 4096, 4096), kH100);
  const BlockShape block = block_shapes(kDouble)[plan.shape_index];
  const int stage_bytes =
      8 * (shared_tile_elements(128, 32, false, 8) + shared_tile_elements(128, 32, true, 8));
  EXPECT_EQ((std::array{block.depth, block.warps(), plan.pipeline_bytes / stage_bytes}),
            (std::array{32, 8, 3}));
  EXPECT_EQ((std::array{plan.schedule.blocks, plan.schedule.whole_tiles, plan.schedule.split_tiles}),
            (std::array{132, 7 * 132, 100}));
}

TEST(CudaPlan, EveryCardFromAmpereOnHasATiledKernelThatFitsItsSharedMemory) {
  for (const Card& card : {kA100, kRtx3090, kRtx4090, kH100, kH20, kB200, kB300, kRtx5090}) {
    for (const Element element : {kHalf, kSingle, kDouble, kComplex, kDoubleComplex}) {
      for (int layout = 0; layout < 8; ++layout) {
        const Shape shape{
            4096, 4096, 4096, 1, element, bool(layout & 1), bool(layout & 2), false, bool(layout & 4)};
        const Plan plan = make_plan(shape, card, /*may_split=*/false);
        EXPECT_TRUE(plan.path == Path::kTiled && plan.shared_bytes <= card.shared_bytes)
            << card.capability << ", " << element.bytes << " bytes, layout " << layout;
      }
    }
  }
}

TEST(CudaPlan, KeepsFloatsAndHalvesOffSlowFp64Units) {
  const Shape large = plain(4096, 4096, 4096), thin = plain(4096, 1, 4096);
  const auto twins = [&](const Card& card) {
    std::vector<bool> answers;
    for (const Shape& shape : {of(kSingle, large), of(kComplex, thin), of(kHalf, thin), of(kHalf, large),
                               large, of(kDoubleComplex, thin)})
      answers.push_back(make_plan(shape, card).float_sums);
    return answers;
  };
  for (const Card& card : {kH20, running_code_for(100, kB300), running_code_for(80, kRtx3090)})
    EXPECT_EQ(twins(card), (std::vector{true, true, true, false, false, false})) << card.capability;
  // The first three have fast doubles, and the code for the others sums in float anyway.
  for (const Card& card : {kA100, kH100, kB200, kT4, kRtx3090, kRtx4090, kB300, kRtx5090})
    EXPECT_EQ(twins(card), std::vector(6, false)) << card.capability;
}

TEST(CudaPlan, SpendsLessOnPaddingWhereDoublesAreSlow) {
  const auto padded_entries = [](const Shape& shape, const Card& card) {
    const Plan plan = make_plan(shape, card);
    const auto cover = [&](const auto& tile) {
      return round_up(shape.m, tile.rows) * round_up(shape.n, tile.cols);
    };
    return plan.path == Path::kTiled ? cover(block_shapes(kDouble)[plan.shape_index])
                                     : cover(kWarpShapes[plan.shape_index]);
  };
  const Card fast_h20{kH20.multiprocessors, kH20.shared_bytes, kH20.capability};
  EXPECT_LT(padded_entries(plain(8192, 4, 8192), kH20), padded_entries(plain(8192, 4, 8192), fast_h20));
  Index saved = 0;
  for (Index n = 500; n < 3000; n += 50)
    saved += padded_entries(plain(n, n, n), fast_h20) - padded_entries(plain(n, n, n), kH20);
  EXPECT_GT(saved, 0);
}

TEST(CudaPlan, GivesLargeHalvesToWgmmaAndCopiesThemIfMisaligned) {
  const auto halves = [](Index side, bool aligned) {
    return Shape{side, side, side, 1, {2, 1}, false, true, false, aligned, 1, aligned, aligned};
  };
  EXPECT_EQ(make_plan(halves(4096, true), kH100).path, Path::kWgmma);
  EXPECT_EQ(kWgmmaWidths[make_plan(halves(3072, true), kH100).shape_index],
            192);  // 192 tiles in 3 rounds of 66
  EXPECT_EQ(make_plan(halves(4096, true), kA100).path, Path::kTiled);
  EXPECT_EQ(make_plan(halves(8191, false), kH100).path, Path::kCopiesThenWgmma);
  EXPECT_EQ(make_plan(halves(8191, false), kH100, false).path, Path::kTiled);
}

TEST(StreamPlan, FitsTheRoomAndVisitsEachTileOnce) {
  lab::Random random(3);
  for (int round = 0; round < 400; ++round) {
    const Index m = random.between(1, 60'000), n = random.between(1, Index{1} << random.between(1, 16)),
                k = random.between(0, 90'000);
    const Index room = Index{1} << random.between(25, 34);
    const bool may_cut_k = round % 2 == 0;
    const auto plan = make_stream_plan(m, n, k, room, may_cut_k);
    ASSERT_TRUE(plan);
    EXPECT_LE(plan->elements(), room);
    EXPECT_TRUE(plan->tiles_down * plan->c.rows >= m && plan->tiles_across * plan->c.cols >= n &&
                plan->chunks * plan->a.cols >= k);
    EXPECT_TRUE(may_cut_k || plan->chunks == 1);
    // A tile holds its slot from its first chunk until the next tile is finished.
    std::map<std::pair<Index, Index>, Index> chunks_done;
    Index finished = 0;
    for (const auto& [down, across, chunk] : plan->order()) {
      ASSERT_EQ(chunks_done[std::pair(down, across)]++, chunk);
      ASSERT_LE(std::ssize(chunks_done) - std::max<Index>(finished - 1, 0), plan->c.count);
      finished += chunk == plan->chunks - 1;
    }
    EXPECT_EQ(finished, plan->tiles_down * plan->tiles_across);
  }
  EXPECT_FALSE(make_stream_plan(10, 10, 1000, 100, false));
  EXPECT_TRUE(make_stream_plan(10, 10, 1000, 100, true));
}

TEST(StreamPlan, GrowsFromTheCorner) {
  const auto order = make_stream_plan(16384, 16384, 16384, Index{1} << 33, true)->order();
  const std::vector<Task> first = {{0, 0}, {0, 1}, {1, 0}, {1, 1}, {0, 2}, {1, 2}, {2, 0}};
  EXPECT_TRUE(std::equal(first.begin(), first.end(), order.begin()));
}

}  // namespace
}  // namespace gemmlab::cuda
