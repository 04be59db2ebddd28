// Every way that a thin product can take, on every instruction set, whichever the cost model would choose.
#include "lib/cpu/gemm/unblocked.h"

#include <cfenv>
#include <set>

#include "element_types.h"
#include "lib/cpu/kernels/dispatch.h"
#include "matrices.h"

namespace gemmlab::test {
namespace {

// Calls use(way, multiply) for each way that the strides allow.
template <class T, class Use>
void for_each_possible_way(Case<T>& problem, bool is_alone, const Use& use) {
  for (const InstructionSet* set : usable_instruction_sets()) {
    const Kernels<T>& kernels = set->kernels<T>();
    const Shape given =
        shape_of<T>({1, problem.A.view(), problem.B.view(), 1, problem.C.view()}, kernels.shape);
    for (const bool transposes : {false, true}) {
      const Shape shape = transposes ? given.transposed() : given;
      for (const Estimate& estimate :
           {as_tiles(shape, kernels.shape), as_dot_products(shape, kernels.shape)}) {
        if (estimate.cycles == kImpossible) continue;
        SCOPED_TRACE(testing::Message() << set->name << ", way " << int(estimate.way) << ": " << shape.m
                                        << " x " << shape.n << " x " << shape.k);
        const UnblockedPlan plan = plan_unblocked<T>(estimate.way, shape.m, shape.k, is_alone, kernels.shape);
        use(estimate.way, [&](const Product<T>& product) {
          run_unblocked(transposes ? product.transposed() : product, plan, kernels);
        });
      }
    }
  }
}

// One or two sides are often long, so that the copies on the stack take several rounds.
template <class T>
Case<T> thin_case(lab::Random& random) {
  const auto side = [&] { return random.between(1, random.one_of<Index>({2, 9, 40, 70, 400})); };
  Index m = side(), n = side(), k = side();
  if (m * n * k < 1000) k *= 30;
  if (m * n * k > 100'000) n = n / 20 + 1;
  return {m, n, k, random};
}

template <class T>
class Unblocked : public testing::Test {};
TYPED_TEST_SUITE(Unblocked, BlasTypes);

TYPED_TEST(Unblocked, EveryWayMatchesTheDefinition) {
  using T = typename TypeParam::type;
  lab::Random random(1);
  std::set<Way> tried;
  for (int round = 0; round < rounds(700) && !this->HasFailure(); ++round) {
    Case<T> problem = thin_case<T>(random);
    const std::vector<Wide> expected = problem.expected();
    for_each_possible_way(problem, round % 2, [&](Way way, const auto& multiply) {
      tried.insert(way);
      EXPECT_TRUE(problem.result(multiply) == expected);
    });
  }
  EXPECT_EQ(tried.size(), kIsComplex<T> ? 3U : 5U);
}

TYPED_TEST(Unblocked, SharesHaveTheBitsOfTheWhole) {
  using T = typename TypeParam::type;
  lab::Random random(2);
  for (int round = 0; round < 200 && !this->HasFailure(); ++round) {
    Case<T> problem = thin_case<T>(random);
    for (Owned<T>* each : {&problem.A, &problem.B}) each->inexact();
    const Index rows = random.between(problem.C.view().rows / 3 + 1, problem.C.view().rows),
                cols = random.between(problem.C.view().cols / 3 + 1, problem.C.view().cols);
    for_each_possible_way(problem, /*is_alone=*/false, [&](Way, const auto& multiply) {
      const auto in_shares = [&](const Product<T>& product) {
        for (Index j = 0; j < product.C.cols; j += cols) {
          for (Index i = 0; i < product.C.rows; i += rows) multiply(product.block(i, j, rows, cols));
        }
      };
      EXPECT_TRUE(problem.result(in_shares) == problem.result(multiply));
    });
  }
}

TEST(UnblockedDoubles, NoIdleLaneMeetsAnInfinity) {
  lab::Random random(3);
  for (int round = 0; round < 200 && !HasFailure(); ++round) {
    Case<double> problem = thin_case<double>(random);
    problem.alpha = 1, problem.beta = 0;
    std::fill(problem.A.values.begin(), problem.A.values.end(), round % 2 ? 1 : INFINITY);
    std::fill(problem.B.values.begin(), problem.B.values.end(), round % 2 ? INFINITY : 1);
    const std::vector<Wide> expected = problem.result([](const Product<double>& x) {
      for (Index e = 0; e < x.C.rows * x.C.cols; ++e) x.C(e % x.C.rows, e / x.C.rows) = INFINITY;
    });
    for_each_possible_way(problem, /*is_alone=*/true, [&](Way, const auto& multiply) {
      std::feclearexcept(FE_ALL_EXCEPT);
      EXPECT_TRUE(problem.result(multiply) == expected);
      EXPECT_FALSE(std::fetestexcept(FE_INVALID));
    });
  }
}

TEST(CheapestWay, FollowsTheLongOperand) {
  constexpr TileShape kTile{24, 8, 32, 8, 8, true};
  const auto way = [&](Index m, Index n, Index k, bool a_by_rows, bool b_by_rows) {
    const Estimate best = cheapest_way({m,
                                        n,
                                        k,
                                        a_by_rows ? Strides{k, 1} : Strides{1, m},
                                        b_by_rows ? Strides{n, 1} : Strides{1, k},
                                        {1, m}},
                                       kTile);
    return std::pair(best.way, best.transposes);
  };
  EXPECT_EQ(way(500, 2, 100, false, false), std::pair(Way::kTiles, false));
  EXPECT_EQ(way(1, 380, 6, false, true), std::pair(Way::kTiles, true));
  EXPECT_EQ(way(3, 100, 100, true, true), std::pair(Way::kTilesTransposingC, true));
  EXPECT_EQ(way(16, 500, 8, true, false), std::pair(Way::kTilesTransposingA, false));
  EXPECT_EQ(way(2, 100, 500, false, false), std::pair(Way::kDotProductsTransposingA, false));
  EXPECT_EQ(way(500, 1, 500, true, false), std::pair(Way::kDotProducts, true));
}

}  // namespace
}  // namespace gemmlab::test
