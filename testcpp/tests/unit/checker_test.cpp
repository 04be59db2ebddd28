// computeError passes what is honest and fails what is not, in every precision, in full and by samples.
#include <gtest/gtest.h>

#include "testcpp/harness/checks.h"
#include "testcpp/harness/problem/inputs.h"
#include "testcpp/harness/trial.h"

namespace lab {
namespace {

constexpr RegionSizes kRoom{8 << 20, 8 << 20, 8 << 20};

// A GEMM that works in T throughout, and sums backwards, unlike the reference.
template <class T>
void honest(const Call& call) {
  const auto entry = [](T value, char trans) {
    if constexpr (!std::is_floating_point_v<T>) value = trans == 'c' ? std::conj(value) : value;
    return value;
  };
  for (Index index = 0; index < call.batch; ++index) {
    const Matrix<T> A = call.a.matrix<T>(index), B = call.b.matrix<T>(index), C = call.c.matrix<T>(index);
    for (Index i = 0; i < C.rows * C.cols; ++i) {
      T sum = 0, &c = C(i % C.rows, i / C.rows);
      for (Index p = A.cols - 1; p >= 0; --p)
        sum += entry(A(i % C.rows, p), call.transa) * entry(B(p, i / C.rows), call.transb);
      c = scalar<T>(call.alpha) * sum + (scalar<T>(call.beta) == T(0) ? 0 : scalar<T>(call.beta) * c);
    }
  }
}

class Checker : public testing::Test {
 protected:
  template <class T>
  void expect_honest_passes(Precision precision) {
    for (const Problem& problem : make_checks({precision}, 6)) {
      if (problem.flops() > 8e6) continue;
      const Trial trial(problem, reference_);
      trial.reset_c();
      honest<T>(trial.call());
      const Verdict verdict = trial.judge(1);
      ASSERT_TRUE(verdict.passed()) << verdict.reason << " with " << problem.full_text();
    }
  }

  Arena arena_{kRoom};
  Reference reference_{arena_};
};

TEST_F(Checker, PassesAnotherOrderOfSummation) {
  expect_honest_passes<float>(Precision::kSingle);
  expect_honest_passes<double>(Precision::kDouble);
  expect_honest_passes<std::complex<float>>(Precision::kComplex);
  expect_honest_passes<Complex>(Precision::kDoubleComplex);
}

TEST_F(Checker, FindsAnyOneWrongEntryInFullAndBySamples) {
  Random random(7);
  for (int round = 0; round < 60; ++round) {
    const Problem problem{.m = random.between(1, 600),
                          .n = random.between(1, 60),
                          .k = random.between(1, 40),
                          .batch = random.between(1, 3),
                          .row_major = round % 2 == 0,
                          .alpha = -0.5,
                          .beta = double(round % 3),
                          .padding = round % 4,
                          .seed = random.bits()};
    const Trial trial(problem, reference_);
    const Expected<double> sampled = sample_product<double>(problem, problem.seed);
    trial.reset_c();
    honest<double>(trial.call());
    ASSERT_TRUE(trial.judge(1).passed());
    ASSERT_TRUE(computeError(problem, sampled, trial.call().c, 1).passed());

    const Matrix<double> C = trial.call().c.matrix<double>(random.between(0, problem.batch - 1));
    C(random.between(0, problem.m - 1), random.between(0, problem.n - 1)) +=
        random.one_of<double>({1e-9, 1e200, NAN, INFINITY});
    ASSERT_EQ(trial.judge(1).status, Status::kWrong) << round;
    ASSERT_FALSE(computeError(problem, sampled, trial.call().c, 1).passed()) << round;
  }
}

TEST_F(Checker, ExactProblemsAllowNotOneBit) {
  const Problem problem{.m = 3, .n = 3, .k = 20'000, .values = Values::kWideIntegersInA};
  const Trial trial(problem, reference_);
  trial.reset_c();
  honest<double>(trial.call());
  ASSERT_TRUE(trial.judge(1).passed());
  double& entry = trial.call().c.matrix<double>()(1, 2);
  entry = std::nextafter(entry, 0);
  EXPECT_TRUE(trial.judge(1).reason.starts_with("C(1, 2) is "));
}

TEST_F(Checker, NoticesOneCallMissingFromAThousand) {
  const Trial trial({.m = 9, .n = 7, .k = 11}, reference_);
  trial.reset_c();
  for (int call = 0; call < 1000; ++call) honest<double>(trial.call());
  EXPECT_TRUE(trial.judge(1000).passed());
  EXPECT_FALSE(trial.judge(1001).passed());
}

TEST(Half, EveryFiniteValueSurvivesTheRoundTrip) {
  for (int bits = 0; bits < 1 << 16; ++bits) {
    if (std::isfinite(from_half(bits))) {
      ASSERT_EQ(to_half(from_half(bits)), bits);
    }
  }
  EXPECT_EQ(from_half(0x3c00), 1);
  EXPECT_EQ(from_half(0xfbff), -65504);
  EXPECT_EQ(from_half(1), 0x1p-24);
  EXPECT_TRUE(std::isnan(from_half(0xffff)));
}

}  // namespace
}  // namespace lab
