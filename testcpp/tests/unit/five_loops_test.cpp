// The loops and kernels of every instruction set, under caches so small that small sizes cross every
// boundary.
#include "lib/cpu/gemm/run_plan.h"

#include <cfenv>
#include <cmath>

#include "element_types.h"
#include "lib/cpu/kernels/dispatch.h"
#include "matrices.h"

namespace gemmlab::test {
namespace {

// The buffer starts full of signalling NaNs, and has not one element to spare.
template <class T>
void run_by_plan(const InstructionSet& set, const Product<T>& product, const Caches& caches,
                 bool least_memory = false) {
  const TileShape& tile = set.kernels<T>().shape;
  Plan plan = make_plan(shape_of(product, tile), tile, caches, 1);
  if (least_memory) plan = with_least_memory(plan, tile);
  using Component = Real<Scalar<T>>;
  std::vector<Component> buffer(plan.buffer_size() * kComponents<T>,
                                std::numeric_limits<Component>::signaling_NaN());
  run_plan(product, plan, set, reinterpret_cast<Scalar<T>*>(buffer.data()));
}

Caches any_caches(lab::Random& random) {
  return random.one_of({Caches{}, Caches{1024, 16384, 65536}, Caches{4096, 1024, 1}, Caches{1, 1, 1}});
}

template <class T>
class FiveLoops : public testing::Test {};
TYPED_TEST_SUITE(FiveLoops, AllTypes);

TYPED_TEST(FiveLoops, MatchTheDefinitionForAnyShapeAndStrides) {
  lab::Random random(1);
  // Often one side is long or thin, since each such shape has a path of its own.
  const auto side = [&] { return random.between(1, random.one_of<Index>({4, 16, 40, 130, 300})); };
  for (int round = 0; round < rounds(1500); ++round) {
    Index sizes[] = {side(), side(), side()};
    if (sizes[0] * sizes[1] * sizes[2] < 10'000) sizes[round % 3] *= 20;
    if (sizes[0] * sizes[1] * sizes[2] > 300'000) sizes[round % 3] = sizes[round % 3] / 20 + 1;
    const Index m = sizes[0], n = sizes[1], k = sizes[2];
    Case<typename TypeParam::type> problem(m, n, k, random);
    const std::vector<Wide> expected = problem.expected();
    for (const InstructionSet* set : usable_instruction_sets()) {
      const auto run = [&](const auto& product) {
        run_by_plan(*set, product, any_caches(random), round % 7 == 0);
      };
      ASSERT_EQ(problem.result(run), expected)
          << set->name << ", round " << round << ": " << m << " x " << n << " x " << k;
    }
  }
}

TYPED_TEST(FiveLoops, RaiseNoFlagOfTheirOwn) {
  using T = typename TypeParam::type;
  lab::Random random(2);
  for (const InstructionSet* set : usable_instruction_sets()) {
    for (Index m = 1; m <= 70; ++m) {
      const Index k = random.one_of<Index>({3, 35, 90});
      auto A = Owned<T>::any_storage(m, k, random), B = Owned<T>::any_storage(k, 11, random),
           C = Owned<T>(m, 11, random);
      // An idle lane would meet the infinity. A complex product with one is invalid by right.
      const double b = !kIsComplex<T> ? INFINITY : 1;
      std::fill(A.values.begin(), A.values.end(), narrowed<T>(1));
      std::fill(B.values.begin(), B.values.end(), narrowed<T>(b));
      std::feclearexcept(FE_ALL_EXCEPT);
      run_by_plan<T>(*set, {1, A.view(), B.view(), 0, C.view()}, any_caches(random));
      ASSERT_FALSE(std::fetestexcept(FE_INVALID)) << set->name << ", " << m << " rows";
      ASSERT_EQ(C.contents(), std::vector<Wide>(m * 11, b * double(k)));
    }
  }
}

template <class T>
class SmallPath : public testing::Test {};
TYPED_TEST_SUITE(SmallPath, BlasTypes);

TYPED_TEST(SmallPath, HasARightKernelForEveryTile) {
  using T = typename TypeParam::type;
  lab::Random random(3);
  for (Index m = 1; m <= fitted::kSmallSideEntries; ++m) {
    for (const Index n : {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 31, 64}) {
      const Storage storage = random.one_of({Storage::kColumns, Storage::kRows});
      const Index longest =
          storage == Storage::kRows ? fitted::kSmallTransposedSteps : fitted::kSmallSideEntries;
      const Index k = random.between(1, random.one_of<Index>({8, 16, longest}));
      Case<T> problem(m, n, k, random);
      problem.A = Owned<T>(m, k, random, storage);
      problem.C = Owned<T>(m, n, random, Storage::kColumns, random.between(0, 1));
      const std::vector<Wide> expected = problem.expected();
      for (const InstructionSet* set : usable_instruction_sets()) {
        const auto run = [&](const Product<T>& product) { multiply_small(product, set->kernels<T>()); };
        ASSERT_EQ(problem.result(run), expected) << set->name << ": " << m << " x " << n << " x " << k;
      }
    }
  }
}

TYPED_TEST(SmallPath, HasRightKernelsForCubes) {
  using T = typename TypeParam::type;
  lab::Random random(4);
  for (const InstructionSet* set : usable_instruction_sets()) {
    EXPECT_NE(set->kernels<T>().cubes[2], nullptr) << set->name;
    for (Index size = 1; size <= kMaxCube; ++size) {
      const MicroKernel<T> kernel = set->kernels<T>().cubes[size];
      if (!kernel) continue;
      Case<T> problem(size, size, size, random);
      for (Owned<T>* each : {&problem.A, &problem.C})
        *each = Owned<T>(size, size, random, Storage::kColumns, 1);
      const auto run = [&](const Product<T>& x) {
        kernel(KernelArguments<T>(x), x.A.data, x.B.data, x.C.data, size, 1);
      };
      ASSERT_EQ(problem.result(run), problem.expected()) << set->name << ", size " << size;
    }
  }
}

}  // namespace
}  // namespace gemmlab::test
