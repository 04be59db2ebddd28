// Strassen's method and Winograd's inner product, forced on sizes far below those at which they pay.
#include "lib/cpu/strassen/strassen.h"

#include <gtest/gtest.h>

#include "lib/cpu/kernels/dispatch.h"
#include "matrices.h"

namespace gemmlab::test {
namespace {

std::vector<Wide> by_strassen(Case<double>& problem, const StrassenPlan& plan, const InstructionSet& set,
                              int threads) {
  return problem.result(
      [&](const Product<double>& product) { multiply_by_strassen(product, plan, set, threads); });
}

// On small integers both are exact.
TEST(Strassen, MatchesTheDefinitionAtEveryLevel) {
  lab::Random random(8);
  for (int round = 0; round < 60; ++round) {
    const Index m = random.between(1, 230), n = random.between(1, 130),
                k = random.between(0, round % 6 == 0 ? 2300 : 250);
    Case<double> problem(m, n, k, random);
    const std::vector<Wide> expected = problem.expected();
    for (const InstructionSet* set : usable_instruction_sets()) {
      const StrassenPlan plan{int(random.between(0, 2)), set->fused.has_pairs && round % 4 != 0};
      ASSERT_TRUE(by_strassen(problem, plan, *set, int(random.between(1, 5))) == expected)
          << set->name << ", round " << round;
    }
  }
}

class Normwise : public testing::Test {
 protected:
  Normwise() {
    for (Owned<double>* each : {&problem.A, &problem.B, &problem.C})
      *each = Owned<double>(200, 200, random).inexact();
    problem.alpha = 1, problem.beta = 0;
  }

  // Of the first row of C, relative to its largest entry.
  double error() {
    const std::vector<Wide> actual = by_strassen(problem, {2, set.fused.has_pairs}, set, 1),
                            expected = problem.expected();
    double worst = 0, largest = 0;
    for (std::size_t e = 0; e < actual.size(); e += 200) {
      worst = std::max(worst, std::abs(actual[e] - expected[e]));
      largest = std::max(largest, std::abs(expected[e]));
    }
    return worst / largest;
  }

  const InstructionSet& set = chosen_instruction_set();
  lab::Random random{9};
  Case<double> problem{1, 1, 1, random};
};

TEST_F(Normwise, IsAccurateHoweverAAndBAreScaledAsWholes) {
  for (double& entry : problem.A.values) entry *= 1e40;
  EXPECT_GT(error(), 0);
  EXPECT_LT(error(), 1e-13);
}

TEST_F(Normwise, LosesARowThatIsMuchSmallerThanTheRest) {
  for (Index p = 0; p < 200; ++p) problem.A.view()(0, p) *= 1e-20;
  EXPECT_GT(error(), 1);
}

TEST_F(Normwise, KeepsAnInfinityToItsOwnRow) {
  problem.A.view()(100, 100) = INFINITY;
  EXPECT_LT(error(), 1e-14);
}

TEST_F(Normwise, GivesTheSameBitsAtAnyThreadCount) {
  const StrassenPlan plan{1, set.fused.has_pairs};
  EXPECT_TRUE(by_strassen(problem, plan, set, 1) == by_strassen(problem, plan, set, 5));
}

TEST(Strassen, IsPlannedOnlyWhereEverySideIsLong) {
  EXPECT_FALSE(plan_strassen(8000, 8000, 200, chosen_instruction_set()));
  EXPECT_EQ(plan_strassen(2048, 2048, 2048, kGeneric)->levels, 1);
  EXPECT_EQ(plan_strassen(9000, 6000, 7000, kGeneric)->levels, 2);
}

}  // namespace
}  // namespace gemmlab::test
