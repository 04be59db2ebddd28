// The stack that docs/library.md promises is enough.
#include <gemmlab/blas.h>
#include <gemmlab/cblas.h>
#include <gtest/gtest.h>
#include <pthread.h>

#include <algorithm>
#include <complex>
#include <functional>
#include <vector>

namespace {

// Runs `work` in a thread with a painted stack, and sees how much of the paint is gone.
std::ptrdiff_t stack_used_by(std::function<void()> work) {
  constexpr char kPaint = 0x5a;
  alignas(1 << 16) static char stack[1 << 20];
  std::fill(std::begin(stack), std::end(stack), kPaint);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack, sizeof stack);
  const auto run = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread;
  if (pthread_create(&thread, &attributes, run, &work) != 0) return sizeof stack;
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return std::end(stack) -
         std::find_if(std::begin(stack), std::end(stack), [](char c) { return c != kPaint; });
}

// The widest type, on sizes that take each path.
class Stack : public testing::Test {
 protected:
  void SetUp() override {
#ifdef GEMMLAB_SANITIZED
    GTEST_SKIP() << "the sanitizers enlarge every frame";
#endif
  }

  static constexpr int kSides[] = {3, 14, 32, 64, 130, 450};
  const int ld = 3000;
  const std::complex<double> one = 1;
  std::vector<std::complex<double>> a = std::vector(std::size_t(ld) * 450, one), c = a;
};

TEST_F(Stack, GemmNeeds32KB) {
  const auto used = stack_used_by([&] {
    for (const char* trans : {"N", "C"}) {
      const auto gemm = [&](int m, int n, int k) {
        const int lda = *trans == 'N' ? m : k;
        zgemm_(trans, "N", &m, &n, &k, &one, a.data(), &lda, a.data(), &k, &one, c.data(), &m);
        cblas_zgemm_batch_strided(CblasColMajor, *trans == 'N' ? CblasNoTrans : CblasConjTrans, CblasNoTrans,
                                  m, n, k, &one, a.data(), lda, 0, a.data(), k, 0, &one, c.data(), m, m * n,
                                  m * n < 100'000 ? 9 : 1);
      };
      for (const int side : kSides) gemm(side, side, side), gemm(side, ld, 14), gemm(ld - 1, side, 14);
    }
  });
  EXPECT_LE(used, 32 << 10);
  EXPECT_GT(used, 16 << 10);  // the copies of A
}

TEST_F(Stack, TheRestOfLevel3Needs64KB) {
  const auto used = stack_used_by([&] {
    for (const int m : kSides) {
      for (const int n : {3, 14, 130}) {
        for (const char* uplo : {"L", "U"}) {
          for (const char* side : {"L", "R"}) {
            zhemm_(side, uplo, &m, &n, &one, a.data(), &ld, a.data(), &ld, &one, c.data(), &ld);
            ztrsm_(side, uplo, "C", "N", &m, &n, &one, a.data(), &ld, c.data(), &ld);
            ztrmm_(side, uplo, "N", "U", &m, &n, &one, a.data(), &ld, c.data(), &ld);
          }
          for (const char* trans : {"N", "T"})
            zsyr2k_(uplo, trans, &m, &n, &one, a.data(), &ld, a.data(), &ld, &one, c.data(), &ld);
        }
      }
    }
  });
  EXPECT_LE(used, 64 << 10);
}

}  // namespace
