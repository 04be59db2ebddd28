// The contract of the C++ calls.
#include <sys/mman.h>

#include "element_types.h"
#include "lib/cpu/base/fitted.h"
#include "matrices.h"

namespace gemmlab::test {
namespace {

template <class T>
class Gemm : public testing::Test {};
TYPED_TEST_SUITE(Gemm, AllTypes);

TYPED_TEST(Gemm, MatchesTheDefinitionForAnyViews) {
  lab::Random random(4);
  const auto side = [&] { return random.between(0, random.one_of<Index>({3, 40, 120})); };
  for (int round = 0; round < 200; ++round) {
    const Index m = side(), n = side(), k = side();
    Case<typename TypeParam::type> problem(m, n, k, random);
    const auto run = [&](const auto& product) { call_gemm(product, static_cast<int>(random.between(0, 7))); };
    ASSERT_EQ(problem.result(run), problem.expected()) << "round " << round;
  }
}

TYPED_TEST(Gemm, NeverReadsAOrBWhenAlphaIsZero) {
  lab::Random random(5);
  for (const Index size : {3, 70}) {
    Case<typename TypeParam::type> problem(size, size, size, random);
    problem.alpha = 0;
    const auto run = [](auto product) { product.A.data = product.B.data = nullptr, call_gemm(product, 0); };
    EXPECT_EQ(problem.result(run), problem.expected());
  }
}

// The members are blocks of one large matrix, side by side or above one another, or all the same.
TYPED_TEST(Gemm, BatchesEqualALoop) {
  using T = typename TypeParam::type;
  lab::Random random(6);
  for (int round = 0; round < 150; ++round) {
    const Index most = random.one_of<Index>({4, 12, 12, 70}),
                count = random.between(0, 300 / most / (most > 50 ? 1 : 2)) * (round % 10 == 0 ? 9 : 1);
    const bool cube = round % 4 == 0;  // the smallest have kernels of their own
    const Index m = random.between(1, cube ? 7 : most), n = cube ? m : random.between(1, most),
                k = cube ? m : random.between(0, most);
    struct Stack {
      Owned<T> all;
      Index rows, cols, stride;
      Matrix<T> first() { return all.view().block(0, 0, rows, cols); }
    };
    const auto stack = [&](Index rows, Index cols) {
      const Index way = random.between(0, 2), room = std::max<Index>(count, 1);
      Owned<T> all =
          Owned<T>::any_storage(way == 0 ? rows * room : rows, way == 1 ? cols * room : cols, random);
      const Index stride = way == 0   ? rows * all.view().row_stride
                           : way == 1 ? cols * all.view().col_stride
                                      : 0;
      return Stack{all, rows, cols, k == 0 && rows * cols == 0 ? 0 : stride};
    };
    Stack a = stack(m, k), b = stack(k, n), c = stack(m, n), expected = c;
    const Scalar<T> alpha = random.one_of({0, 1, -2}), beta = random.one_of({0, 1, -1});
    if (kConverted<T> && c.stride == 0) continue;  // the sum of a whole batch would overflow
    for (Index index = 0; index < count; ++index) {
      multiply_by_definition(Batch{count, a.stride, b.stride, c.stride}.member(
          Product<T>{alpha, a.first(), b.first(), beta, expected.first(), false, true}, index));
    }
    gemm_batched<T>(alpha, {a.first(), a.stride}, {b.first(), b.stride, true}, beta, c.first(), c.stride,
                    count, static_cast<int>(random.between(0, 5)));
    ASSERT_EQ(c.all.contents(), expected.all.contents()) << "round " << round;
  }
}

TEST(Batches, BeyondTheCachesEqualALoop) {
  constexpr Index kSide = 13, kEntries = kSide * kSide, kCount = 4201;
  static_assert(3 * kEntries * kCount * Index{sizeof(double)} > fitted::kMostCachedBytes);
  lab::Random random(7);
  Owned<double> A(kEntries, kCount, random, Storage::kColumns, 0),
      B(kEntries, kCount, random, Storage::kColumns, 0);
  const auto first = [](double* data) { return column_major(data, kSide, kSide, kSide); };
  const Matrix<double> b = first(B.view().data);
  for (const Matrix<double> a : {first(A.view().data), first(A.view().data).transposed()}) {
    std::vector<double> together(kEntries * kCount, 1), in_turn = together;
    gemm_batched(1, {a, kEntries}, {b, kEntries}, 1, first(together.data()), kEntries, kCount, 2);
    for (Index index = 0; index < kCount; ++index) {
      const Product<double> member = Batch{kCount, kEntries, kEntries, kEntries}.member<double>(
          {1, a, b, 1, first(in_turn.data())}, index);
      call_gemm(member, 1);
    }
    EXPECT_TRUE(together == in_turn);
  }
}

#ifdef GEMMLAB_HAS_HALF
TEST(Halves, AreRoundedOnlyOnce) {
  constexpr Index k = 20'000;  // many blocks of k; and in half precision, 2048 + 1 is 2048
  const std::vector<Half> ones(2 * k, 1);
  Half c[4];
  gemm(1, column_major(ones.data(), 2, k, 2), column_major(ones.data(), k, 2, k), 0,
       column_major(c, 2, 2, 2));
  EXPECT_EQ(float(c[3]), 20'000);
}
#endif

TEST(Views, CanBeConjugatedOrWrittenInBraces) {
  std::complex<double> a{1, 2}, c;
  gemm(1, conjugated(column_major(&a, 1, 1, 1)), column_major(&a, 1, 1, 1), 0, column_major(&c, 1, 1, 1));
  EXPECT_EQ(c, 5.0);
  double x = 3, y = 1;
  gemm(2, {&x, 1, 1, 1, 1}, {&x, 1, 1, 1, 1}, 1, {&y, 1, 1, 1, 1});
  EXPECT_EQ(y, 19);
}

TEST(Views, ThatDoNotFitAreRefused) {
  lab::Random random(5);
  Owned<double> A(2, 3, random), B(4, 2, random), C(2, 2, random);
  EXPECT_THROW(gemm(1, A.view(), B.view(), 0, C.view()), std::invalid_argument);
  EXPECT_THROW(gemm_batched(1, A.view(), A.view().transposed(), 0, C.view(), 0, -1), std::invalid_argument);
}

// Addresses only: few of the pages are ever touched.
class Past32Bits : public testing::Test {
 protected:
  static constexpr Index kStride = Index{1} << 27, kLines = 70, kBytes = kLines * kStride * 8;

  void SetUp() override {
    memory_ =
        mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory_ == MAP_FAILED) GTEST_SKIP() << "no room for 70 GB of addresses";
  }
  void TearDown() override { munmap(memory_, kBytes); }
  double* data() const { return static_cast<double*>(memory_); }

 private:
  void* memory_ = nullptr;
};

TEST_F(Past32Bits, Indexes) {
  for (const Index size : {Index{30}, kLines}) {
    const Matrix<double> all = column_major(data(), 2 * kLines, size, kStride);
    const Matrix<double> A = all.block(0, 0, size, size), C = all.block(kLines, 0, size, size);
    for (Index j = 0; j < size; ++j) A(j, j) = double(j);
    gemm(1, A, A, 0, C);
    gemm(1, A.transposed(), A.transposed(), 1, C);
    for (Index j = 0; j < size; ++j) EXPECT_EQ(C(j, j), 2 * j * j);
  }
}

TEST_F(Past32Bits, ABatch) {
  for (Index index = 0; index < kLines; ++index) data()[index * kStride] = double(index);
  const Operand<double> A(column_major<const double>(data(), 1, 1, 1), kStride);
  gemm_batched(1, A, A, 0, column_major(data() + 1, 1, 1, 1), kStride, kLines);
  for (Index index = 0; index < kLines; ++index) EXPECT_EQ(data()[index * kStride + 1], index * index);
}

// Strides of 0 make A and B of one number each.
TEST(Work, Past32Bits) {
  constexpr Index kSide = 256, k = 65'537;
  const float one = 1;
  std::vector<float> c(kSide * kSide);
  gemm<float>(1, {&one, kSide, k, 0, 0}, {&one, k, kSide, 0, 0}, 0,
              column_major(c.data(), kSide, kSide, kSide));
  EXPECT_EQ(c, std::vector<float>(c.size(), k));
}

}  // namespace
}  // namespace gemmlab::test
