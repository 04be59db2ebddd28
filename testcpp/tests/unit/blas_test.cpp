// The contracts of the Fortran and C interfaces. Netlib's testers, in testcpp/dropin/, check much more of
// them.
#include <gemmlab/blas.h>
#include <gemmlab/cblas.h>
#include <gtest/gtest.h>

#include <cmath>
#include <complex>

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

TEST(Cblas, ReportsARowMajorCallAsTheColumnMajorOneItStandsFor) {
  const auto fault = [](int layout, int transa, int m, int n, int lda, int ldb) {
    double a[9] = {}, c[9] = {7};
    reported.clear();
    cblas_dgemm(CBLAS_LAYOUT(layout), CBLAS_TRANSPOSE(transa), CblasNoTrans, m, n, 3, 1, a, lda, a, ldb, 0, c,
                3);
    EXPECT_EQ(c[0], reported.empty() ? 0 : 7);
    return reported;
  };
  EXPECT_EQ(fault(CblasRowMajor, CblasNoTrans, 2, 2, 3, 2), "");
  EXPECT_EQ(fault(100, 0, 2, 2, 3, 2), "DGEMM 0");
  EXPECT_EQ(fault(CblasColMajor, 115, 2, 2, 3, 3), "DGEMM 1");
  EXPECT_EQ(fault(CblasColMajor, CblasNoTrans, -1, 2, 3, 3), "DGEMM 3");
  EXPECT_EQ(fault(CblasRowMajor, CblasNoTrans, -1, 2, 3, 3), "DGEMM 4");
  EXPECT_EQ(fault(CblasColMajor, CblasNoTrans, 2, 2, 3, 2), "DGEMM 10");
  EXPECT_EQ(fault(CblasRowMajor, CblasNoTrans, 2, 2, 2, 2), "DGEMM 10");
  EXPECT_EQ(fault(CblasRowMajor, CblasNoTrans, 2, 2, 3, 1), "DGEMM 8");
}

TEST(Cblas, GemmtChecksItsArgumentsAndTakesRows) {
  const float a[] = {1, 2}, b[] = {3, 4};
  std::vector<float> c = {1, 1, 1, 1};
  cblas_sgemmt(CblasRowMajor, CblasUpper, CblasNoTrans, CblasNoTrans, 2, 1, 1, a, 1, b, 2, 0, c.data(), 2);
  cblas_sgemmtr(CblasColMajor, CblasLower, CblasNoTrans, CblasNoTrans, 2, 1, 1, a, 1, b, 1, 0, c.data(), 2);
  EXPECT_EQ(reported, "SGEMMTR8");
  cblas_sgemmt(CblasColMajor, CBLAS_UPLO(0), CblasNoTrans, CblasNoTrans, -1, 1, 1, a, 1, b, 1, 0, c.data(),
               2);
  EXPECT_EQ(reported, "SGEMMT1");
  EXPECT_EQ(c, (std::vector<float>{3, 4, 1, 8}));
}

TEST(Cblas, TakesBatchesAndConjugates) {
  using Z = std::complex<double>;
  const Z a[] = {{1, 2}, 99, {3, 4}}, b{0, 1}, one = 1, zero = 0;
  std::vector<Z> c(2, NAN);
  const auto run = [&](CBLAS_TRANSPOSE transa, int ldc, int batch) {
    reported.clear();
    cblas_zgemm_batch_strided(CblasRowMajor, transa, CblasTrans, 1, 1, 1, &one, a, 1, 2, &b, 1, 0, &zero,
                              c.data(), ldc, 1, batch);
    return c;
  };
  EXPECT_EQ(run(CblasConjTrans, 1, 2), (std::vector<Z>{{2, 1}, {4, 3}}));
  EXPECT_EQ(run(CblasTrans, 1, 1), (std::vector<Z>{{-2, 1}, {4, 3}}));
  EXPECT_EQ(run(CblasConjNoTrans, 0, 1)[0], Z(-2, 1));
  EXPECT_EQ(reported, "ZGEMM_BATCH_STRIDED15");
  run(CblasNoTrans, 1, -1);
  EXPECT_EQ(reported, "ZGEMM_BATCH_STRIDED17");
}

TEST(ThreadCount, CanBeSetReadAndRestored) {
  const int by_default = gemmlab_get_num_threads();
  gemmlab_set_num_threads(by_default + 3);
  EXPECT_EQ(gemmlab_get_num_threads(), by_default + 3);
  gemmlab_set_num_threads(0);
  EXPECT_EQ(gemmlab_get_num_threads(), by_default);
}

}  // namespace
}  // namespace gemmlab::test
