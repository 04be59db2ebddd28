// The loops and kernels of every instruction set, under caches so small that small sizes cross every
// boundary.
#include "lib/five_loops.h"

#include <gtest/gtest.h>

#include <cfenv>
#include <cmath>

#include "matrices.h"

namespace gemmlab::test {
namespace {

void run(const InstructionSet& set, const Product<double>& product, const Caches& caches) {
  const auto& [alpha, A, B, beta, C] = product;
  const Shape shape{C.rows, C.cols, A.cols, A.row_stride, A.col_stride, B.row_stride, B.col_stride, false};
  const Plan plan = make_plan(shape, set.doubles.shape, caches, 1);
  std::vector<double> buffer(plan.packed_a_size() + plan.packed_b_size(),
                             std::numeric_limits<double>::signaling_NaN());
  five_loops(product, plan, set.doubles, buffer.data());
}

class FiveLoops : public testing::TestWithParam<const InstructionSet*> {};

TEST_P(FiveLoops, MatchTheDefinitionForAnyShapeAndStrides) {
  lab::Random random(1);
  for (int round = 0; round < 1500; ++round) {
    const Index limit = round % 10 == 0 ? 130 : 40;
    const Index m = random.between(1, limit), n = random.between(1, limit), k = random.between(1, 3 * limit);
    Owned A = Owned::any_storage(m, k, random), B = Owned::any_storage(k, n, random),
          C = Owned::any_storage(m, n, random);
    const double alpha = random.one_of({1.0, -2.0}), beta = random.one_of({0.0, 1.0, 3.0});
    const std::vector<double> expected = by_definition(alpha, A.view(), B.view(), beta, C);
    run(*GetParam(), {alpha, A.view(), B.view(), beta, C.view()},
        random.one_of({Caches{}, Caches{1024, 16384, 65536}, Caches{1, 1, 1}}));
    ASSERT_EQ(C.values, expected) << "round " << round << ": " << m << " x " << n << " x " << k;
  }
}

TEST_P(FiveLoops, IdleLanesRaiseNoFlagWhenTheyMeetInfinity) {
  lab::Random random(2);
  for (Index m = 1; m <= 50; ++m) {
    Owned A = Owned::any_storage(m, 35, random), B = Owned::any_storage(35, 11, random), C(m, 11, random);
    std::fill(A.values.begin(), A.values.end(), 1);
    std::fill(B.values.begin(), B.values.end(), INFINITY);
    std::feclearexcept(FE_ALL_EXCEPT);
    run(*GetParam(), {1, A.view(), B.view(), 0, C.view()}, random.one_of({Caches{}, Caches{1, 1, 1}}));
    ASSERT_FALSE(std::fetestexcept(FE_INVALID)) << m << " rows";
    ASSERT_EQ(C.values, std::vector<double>(m * 11, INFINITY));
  }
}

INSTANTIATE_TEST_SUITE_P(Usable, FiveLoops,
                         testing::ValuesIn(usable_instruction_sets().begin(),
                                           usable_instruction_sets().end()),
                         [](const auto& set) { return std::string(set.param->name); });

}  // namespace
}  // namespace gemmlab::test
