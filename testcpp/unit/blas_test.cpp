// The contracts of dgemm_ and of the C++ call.
#include <gemmlab/blas.h>
#include <gemmlab/gemm.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cmath>

#include "matrices.h"

namespace {

std::string reported;

}  // namespace

extern "C" [[gnu::visibility("default")]] void xerbla_(const char* name, const int* position,
                                                       std::size_t length) {
  reported = std::string(name, length) + std::to_string(*position);
}

namespace gemmlab::test {
namespace {

using Values = std::vector<double>;

struct Arguments {
  char transa = 'N', transb = 'N';
  int m = 2, n = 2, k = 3, lda = 2, ldb = 3, ldc = 2;
  double alpha = 1, beta = 1;
  Values a = {1, 2, 3, 4, 5, 6}, b = {7, 8, 9, 10, 11, 12}, c = {1, 2, 3, 4};

  Values result() {
    reported.clear();
    dgemm_(&transa, &transb, &m, &n, &k, &alpha, a.data(), &lda, b.data(), &ldb, &beta, c.data(), &ldc);
    return c;
  }
};

TEST(Dgemm, TakesEveryTransposeInEitherCase) {
  EXPECT_EQ((Arguments{.transa = 'n', .transb = 'n'}.result()), (Values{77, 102, 106, 140}));
  for (const char trans : {'T', 't', 'C', 'c'}) {
    EXPECT_EQ((Arguments{.transa = trans, .lda = 3}.result()), (Values{51, 124, 71, 171}));
    EXPECT_EQ((Arguments{.transb = trans, .ldb = 2}.result()), (Values{90, 118, 101, 132}));
  }
}

TEST(Dgemm, ReportsTheFirstInvalidArgumentAndLeavesCAlone) {
  const std::pair<Arguments, int> faults[] = {{{.transa = 'X', .transb = 'X'}, 1},
                                              {{.transb = ' ', .m = -1}, 2},
                                              {{.m = -1, .n = -1}, 3},
                                              {{.n = -1}, 4},
                                              {{.k = -1, .lda = 0}, 5},
                                              {{.lda = 1}, 8},
                                              {{.transa = 'T'}, 8},
                                              {{.m = 0, .lda = 0}, 8},
                                              {{.ldb = 2}, 10},
                                              {{.transb = 'T', .ldb = 1}, 10},
                                              {{.ldc = 1}, 13}};
  for (auto [arguments, position] : faults) {
    EXPECT_EQ(arguments.result(), (Values{1, 2, 3, 4}));
    EXPECT_EQ(reported, "DGEMM " + std::to_string(position));
  }
}

TEST(Dgemm, ReadsOnlyWhatTheScalarsLeaveInPlay) {
  EXPECT_EQ((Arguments{.alpha = 0, .beta = 2, .a = {}, .b = {}}.result()), (Values{2, 4, 6, 8}));
  EXPECT_EQ((Arguments{.k = 0, .beta = 2, .a = {}, .b = {}}.result()), (Values{2, 4, 6, 8}));
  EXPECT_EQ((Arguments{.beta = 0, .c = Values(4, NAN)}.result()), (Values{76, 100, 103, 136}));
  EXPECT_EQ((Arguments{.alpha = 0, .beta = 0, .c = Values(4, NAN)}.result()), Values(4, 0));
  EXPECT_EQ((Arguments{.m = 0, .a = {}, .b = {}, .c = {}}.result()), Values());
  EXPECT_EQ(reported, "");
}

TEST(Gemm, MatchesTheDefinitionForAnyViews) {
  lab::Random random(4);
  for (int round = 0; round < 300; ++round) {
    const Index m = random.between(0, 120), n = random.between(0, 120), k = random.between(0, 120);
    Owned A = Owned::any_storage(m, k, random), B = Owned::any_storage(k, n, random),
          C = Owned::any_storage(m, n, random);
    const double alpha = random.one_of({0.0, 1.0, -2.0}), beta = random.one_of({0.0, 1.0, 3.0});
    const Values expected = by_definition(alpha, A.view(), B.view(), beta, C);
    gemm(alpha, A.view(), B.view(), beta, C.view(), static_cast<int>(random.between(0, 7)));
    ASSERT_EQ(C.values, expected) << "round " << round;
  }
}

TEST(Gemm, RefusesShapesThatDoNotFit) {
  lab::Random random(5);
  Owned A(2, 3, random), B(4, 2, random), C(2, 2, random);
  EXPECT_THROW(gemm(1, A.view(), B.view(), 0, C.view()), std::invalid_argument);
}

TEST(Gemm, IndexesPast32Bits) {
  constexpr Index kSize = 30, kStride = Index{1} << 28, kBytes = kSize * kStride * 8;
  void* memory =
      mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) GTEST_SKIP() << "no room for 60 GB of addresses";
  const Matrix<double> all = column_major(static_cast<double*>(memory), 2 * kSize, kSize, kStride);
  const Matrix<double> A = all.block(0, 0, kSize, kSize), C = all.block(kSize, 0, kSize, kSize);
  for (Index j = 0; j < kSize; ++j) A(j, j) = double(j);
  gemm(1, A, A, 0, C);
  gemm(1, A.transposed(), A.transposed(), 1, C);
  for (Index j = 0; j < kSize; ++j) EXPECT_EQ(C(j, j), 2 * j * j);
  munmap(memory, kBytes);
}

}  // namespace
}  // namespace gemmlab::test
