// Every kernel, under every plan, whether or not the planner would choose it.
#include "cases.h"
#include "lib/cuda/arguments.h"
#include "lib/cuda/launch.h"

namespace gemmlab::cuda::test {
namespace {

template <class T>
class Kernels : public testing::Test {
 protected:
  void SetUp() override {
    Device device;
    ASSERT_CUDA(current_device(device));
    card = device.card;
    card.multiprocessors = 7;  // so that small products take several rounds
  }

  // `choose` gives a plan for the product's shape, or none.
  template <class Choose>
  void expect_right(Index m, Index n, Index k, Index count, const Choose& choose) {
    Case<T> c(m, n, k, count, random, layouts);
    const auto product =
        make_product<T>(c.alpha, {c.A.on_card(), c.A.stride, c.conjugate_a},
                        {c.B.on_card(), c.B.stride, c.conjugate_b}, c.beta, c.C.on_card(), c.C.stride, count);
    const Shape shape = shape_of(product);
    std::optional<Plan> plan = choose(shape);
    if (!plan) return;
    // Every third plan runs as it would on a card with slow doubles.
    Card slow = card;
    slow.double_slowdown = 64;
    plan->float_sums = ++plans_run % 3 == 0 && needs_float_sums(shape.element, plan->path, slow);
    const auto workspace = on_device<char>(plan->workspace_bytes);
    ASSERT_CUDA(launch(product, *plan, card, workspace.get(), nullptr));
    ASSERT_CUDA(c.C.download());
    ASSERT_TRUE(c.is_right()) << "shape " << plan->shape_index;
  }

  Index up_to(Index most) { return random.between(1, most); }

  Card card;
  lab::Random random{1};
  Layouts layouts = Layouts::kAny;
  int plans_run = 0;
};
TYPED_TEST_SUITE(Kernels, Precisions);

TYPED_TEST(Kernels, Tiled) {
  if (this->card.capability < 80) GTEST_SKIP() << "it needs compute capability 8.0";
  const auto shapes = block_shapes({sizeof(TypeParam), kIsComplex<TypeParam> ? 2 : 1});
  for (int index = 0; index < std::ssize(shapes) && shapes[index].rows > 0; ++index) {
    const BlockShape block = shapes[index];
    for (int round = 0; round < 24 && !this->HasFailure(); ++round) {
      this->expect_right(
          this->up_to(2 * block.rows), this->up_to(2 * block.cols),
          this->up_to(std::min(12 * block.depth, 400)), this->up_to(3), [&](const Shape& shape) {
            const auto split =
                round % 8 == 7 ? sliced_tiled_plan(
                                     shape, {132, this->card.shared_bytes, this->card.capability}, index, 5)
                               : tiled_plan(shape, this->card, index, 1 + round % 3, round / 3 % 2);
            return split ? split : tiled_plan(shape, this->card, index, 1, false);
          });
    }
  }
  EXPECT_GE(this->plans_run, 24);
}

class KernelsOnWgmma : public Kernels<__half> {
 protected:
  void SetUp() override {
    Kernels::SetUp();
    if (card.capability != 90) GTEST_SKIP() << "it needs compute capability 9.0";
  }

  // Half of the sides are whole vectors, as the fastest epilogue needs.
  Index side() { return round_up(up_to(560), random.one_of({1, 8})); }
};

TEST_F(KernelsOnWgmma, MultiplyOperandsInPlace) {
  layouts = Layouts::kAlignedOperands;
  int split = 0;
  for (int round = 0; plans_run < 96 && !HasFailure(); ++round) {
    const Index k = round % 3 == 0 ? up_to(200) : 900 + up_to(500);
    expect_right(side(), side(), k, up_to(2), [&](const Shape& shape) {
      const auto plan = wgmma_plan(shape, card, round / 4 % 3, 1 + round % 2, round / 2 % 2);
      split += plan && plan->schedule.split_tiles > 0;
      return plan ? plan : wgmma_plan(shape, card, round / 4 % 3, 1, false);
    });
  }
  EXPECT_GE(split, 8);
}

TEST_F(KernelsOnWgmma, MultiplyCopiesInPieces) {
  for (int round = 0; round < 20 && !HasFailure(); ++round) {
    // A side of 257 leaves a piece of one line.
    const Index m = round % 5 == 0 ? 257 : side(), n = round % 5 == 1 ? 257 : side();
    expect_right(m, n, up_to(round % 4 == 0 ? 1400 : 200), up_to(2), [&](const Shape& shape) {
      return copying_plan(shape, card, random.one_of<Index>({m, 256}), random.one_of<Index>({n, 256}),
                          round % 2 == 0);
    });
  }
  EXPECT_GE(plans_run, 12);
}

TYPED_TEST(Kernels, Direct) {
  for (int index = 0; index < std::ssize(kWarpShapes); ++index) {
    for (const Index slices : {1, 1, 1, 1, 1, 2, 5, 300}) {
      this->expect_right(this->up_to(80), this->up_to(slices == 1 ? 18 : 40), this->up_to(70), this->up_to(3),
                         [&](const Shape& shape) { return direct_plan(shape, index, slices); });
    }
  }
}

TYPED_TEST(Kernels, DirectOnEveryFewColumns) {
  for (int round = 0; round < 6 * std::ssize(kWarpShapes); ++round) {
    this->expect_right(this->up_to(80), this->up_to(150), this->up_to(20), this->up_to(3),
                       [&](const Shape& shape) {
                         Plan plan = direct_plan(shape, round / 6, 1);
                         plan.period = shape.c_period;
                         return plan;
                       });
  }
}

TYPED_TEST(Kernels, Entries) {
  for (int round = 0; round < 30; ++round) {
    this->expect_right(this->up_to(9), this->up_to(9), this->up_to(9), this->up_to(700),
                       [](const Shape&) { return Plan{Path::kEntries}; });
  }
}

TYPED_TEST(Kernels, Rows) {
  for (int round = 0; round < 30; ++round) {
    this->expect_right(this->up_to(3000), this->up_to(4), this->up_to(4), 1,
                       [](const Shape&) { return Plan{Path::kRows}; });
  }
}

TYPED_TEST(Kernels, Dots) {
  for (int round = 0; round < 30; ++round) {
    this->expect_right(this->up_to(4), this->up_to(4), this->up_to(20'000), 1,
                       [&](const Shape& shape) { return dot_plan(shape, round % 2 ? 2 : 300); });
  }
}

}  // namespace
}  // namespace gemmlab::cuda::test
