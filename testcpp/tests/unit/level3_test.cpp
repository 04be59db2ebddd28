// The three level-3 algorithms, on sizes past every cut. What they must not read holds NaN.
#include "lib/cpu/level3/level3.h"

#include <gemmlab/blas.h>

#include <cfenv>
#include <functional>

#include "element_types.h"
#include "lib/cpu/gemm/range.h"
#include "matrices.h"

namespace gemmlab::test {
namespace {

template <class T>
class Level3 : public testing::Test {
 protected:
  Index side() { return random.between(0, random.one_of<Index>({9, 40, 40, 130, 450})); }
  // The other side, kept short enough for the plain loops that check it.
  Index side_beside(Index size) { return std::min(side(), 1'500'000 / (size * size + 1)); }
  bool coin() { return random.bits() % 2; }

  lab::Random random{7};
};
TYPED_TEST_SUITE(Level3, BlasTypes);

template <class T, class Visit>
void for_each_entry(Matrix<T> X, const Visit& visit) {
  for (Index j = 0; j < X.cols; ++j) {
    for (Index i = 0; i < X.rows; ++i) visit(i, j, X(i, j));
  }
}

TYPED_TEST(Level3, UpdatesOnlyTheLowerTriangle) {
  using T = typename TypeParam::type;
  for (int round = 0; round < 60; ++round) {
    const Index n = this->side();
    Case<T> problem(n, n, this->side_beside(n), this->random);
    if (round % 10 == 0) problem.alpha = 0;
    for_each_entry(problem.C.view(), [](Index i, Index j, T& entry) { entry = i < j ? 77 : entry; });
    const auto mirror = Mirror(round % 3);
    const auto by_definition = [&](const Product<T>& product) {
      Owned<T> image(n, n, this->random);
      multiply_by_definition<T>(
          {product.alpha, product.A, product.B, 0, image.view(), product.conjugate_a, product.conjugate_b});
      multiply_by_definition(product);
      for_each_entry(product.C, [&](Index i, Index j, T& entry) {
        if (mirror != Mirror::kNone)
          entry += conjugated_if(image.view()(j, i), mirror == Mirror::kConjugateTransposed);
        if (i < j) entry = 77;
      });
    };
    const auto by_library = [&](const Product<T>& product) { update_lower_triangle(product, mirror); };
    ASSERT_TRUE(problem.result(by_library) == problem.result(by_definition)) << "round " << round;
  }
}

TYPED_TEST(Level3, ReadsOnlyHalfOfASymmetricMatrix) {
  using T = typename TypeParam::type;
  for (int round = 0; round < 60; ++round) {
    const Index m = this->side();
    const bool hermitian = kIsComplex<T> && this->coin();
    Case<T> problem(m, this->side_beside(m), m, this->random);
    const Matrix<T> A = problem.A.view();
    for_each_entry(A, [&](Index i, Index j, T& entry) {
      if (i <= j) entry = i == j && hermitian ? std::real(entry) : conjugated_if(A(j, i), hermitian);
    });
    const std::vector<Wide> expected = problem.expected();
    for_each_entry(A, [&](Index i, Index j, T& entry) {
      if (i < j || (i == j && hermitian)) entry = narrowed<T>(Wide(i < j ? NAN : std::real(entry), NAN));
    });
    ASSERT_TRUE(problem.result([&](const Product<T>& x) { multiply_symmetric(x, hermitian); }) == expected)
        << "round " << round;
  }
}

// The diagonal holds powers of two, so solving undoes multiplying exactly.
TYPED_TEST(Level3, MultipliesByATriangleAndSolvesBack) {
  using T = typename TypeParam::type;
  for (int round = 0; round < 80; ++round) {
    const Index m = this->side(), n = this->side_beside(m);
    auto A = Owned<T>::any_storage(m, m, this->random), X = Owned<T>::any_storage(m, n, this->random), B = X,
         expected = X;
    const Triangle<T> triangle{A.view(), this->coin(), this->coin(), this->coin()};
    const auto is_stored = [&](Index i, Index j) {
      return i == j ? !triangle.unit : (i > j) == triangle.lower;
    };
    for_each_entry(A.view(), [&](Index i, Index j, T& entry) {
      if (i == j)
        entry = narrowed<T>(this->random.template one_of<Wide>({1, -2, kIsComplex<T> ? Wide(0, 4) : 4}));
      if (!is_stored(i, j)) entry = i == j;
    });
    const T alpha = this->random.one_of({1, -2});
    multiply_by_definition<T>({alpha, A.view(), X.view(), 0, expected.view(), triangle.conjugate});
    for_each_entry(A.view(), [&](Index i, Index j, T& entry) { entry = is_stored(i, j) ? entry : NAN; });

    apply_triangle(Triangular::kMultiply, alpha, triangle, B.view());
    ASSERT_TRUE(B.values == expected.values) << "round " << round;
    apply_triangle(Triangular::kSolve, T(1) / alpha, triangle, B.view());
    ASSERT_TRUE(B.values == X.values) << "round " << round;
  }
}

// Powers of two for alpha, A and B. Two of them together leave the range, but all three do not.
struct Scales {
  int alpha, a, b;
};

template <class T>
std::vector<Scales> extreme_scales() {
  const int e = std::numeric_limits<Real<T>>::max_exponent * 5 / 8;
  return {{-e, e, e}, {e, -e, -e}, {e, -e, e}, {-e, e, -e}, {e, e, -e}, {-e, -e, e}};
}

template <class T>
T power_of_two(int exponent) {
  return std::ldexp(Real<T>(1), exponent);
}

template <class T>
Owned<T> scaled(Owned<T> X, int exponent) {
  for (T& value : X.values) value *= power_of_two<Real<T>>(exponent);
  return X;
}

// Scaling by powers of two is exact, so it must scale the result and change nothing else.
TYPED_TEST(Level3, NoProductLeavesTheRangeBeforeItsResultDoes) {
  using T = typename TypeParam::type;
  const std::function<void(const Product<T>&)> routines[] = {
      [](const Product<T>& x) { call_gemm(x, 0); },
      [](const Product<T>& x) {
        gemm_batched<T>(x.alpha, x.A, {x.B.block(0, 0, x.B.rows, 1), x.B.col_stride}, x.beta,
                        x.C.block(0, 0, x.C.rows, 1), x.C.col_stride, x.C.cols);
      },
      [](const Product<T>& x) { update_lower_triangle(x); },
      [](const Product<T>& x) { update_lower_triangle(x, Mirror::kConjugateTransposed); },
      [](const Product<T>& x) { multiply_symmetric(x, kIsComplex<T>); }};
  for (const Index size : {1, 5, 67}) {
    for (const Scales scales : extreme_scales<T>()) {
      for (const auto& routine : routines) {
        Case<T> plain(size, size, size, this->random);
        plain.C = Owned<T>::any_storage(size, size, this->random);
        Case<T> extreme = plain;
        const int total = scales.alpha + scales.a + scales.b;
        extreme.alpha *= power_of_two<T>(scales.alpha);
        extreme.A = scaled(plain.A, scales.a);
        extreme.B = scaled(plain.B, scales.b);
        extreme.C = scaled(plain.C, total);
        std::vector<Wide> expected = plain.result(routine);
        for (Wide& value : expected) value *= power_of_two<double>(total);
        ASSERT_TRUE(extreme.result(routine) == expected)
            << "routine " << &routine - routines << ", size " << size << ", alpha 2^" << scales.alpha;
      }
    }
  }
}

TYPED_TEST(Level3, NoTriangularStepLeavesTheRangeBeforeItsResultDoes) {
  using T = typename TypeParam::type;
  for (const Index size : {1, 5, 20, 67}) {
    for (const Scales scales : extreme_scales<T>()) {
      const bool lower = this->coin(), conjugate = this->coin();
      auto A = Owned<T>::any_storage(size, size, this->random);
      const Owned<T> X(size, 3, this->random, this->coin() ? Storage::kRows : Storage::kColumns);
      for (Index i = 0; i < size; ++i) A.view()(i, i) = 2;
      const auto applied = [&](Triangular operation, int alpha_exponent, Owned<T> a, Owned<T> b) {
        apply_triangle<T>(operation, power_of_two<T>(alpha_exponent), {a.view(), lower, conjugate}, b.view());
        return b;
      };
      const Owned<T> AX = applied(Triangular::kMultiply, 0, A, X);
      const int total = scales.alpha + scales.a + scales.b;
      ASSERT_EQ(applied(Triangular::kMultiply, scales.alpha, scaled(A, scales.a), scaled(X, scales.b)).values,
                scaled(AX, total).values);
      ASSERT_EQ(applied(Triangular::kSolve, scales.alpha, scaled(A, -scales.a), scaled(AX, scales.b)).values,
                scaled(X, total).values);
    }
  }
}

TYPED_TEST(Level3, TheQuickTestOfRangeSeesEveryEntry) {
  using T = typename TypeParam::type;
  const int edge = std::numeric_limits<Real<T>>::max_exponent / 4;
  std::vector<T> values(14, narrowed<T>({-1, 1}));
  const Matrix<const T> X = row_major(values.data(), 2, 7, 7);
  for (T& value : values) {
    for (const int exponent : {-3 * edge, -edge, edge + 1, 3 * edge, 1 - edge, edge}) {
      value = narrowed<T>({-1, 1}) * power_of_two<Real<T>>(exponent);
      EXPECT_EQ(is_mid_range(X), exponent > -edge && exponent <= edge) << exponent;
    }
  }
}

TEST(Trmm, DoesNotOverflowUnderAnOrdinaryAlpha) {
  const double a[] = {NAN, 1, NAN, NAN}, alpha = 0.5, large = 0x1p1023;
  double b[] = {large, large};
  const int m = 2, n = 1;
  dtrmm_("L", "L", "N", "U", &m, &n, &alpha, a, &m, b, &m);
  EXPECT_EQ(b[1], large);
}

// The reciprocals of the first two overflow, and that of the last is subnormal. With so many right-hand
// sides, the helper threads take some.
TYPED_TEST(Level3, SolvesWithAnyDiagonalInAnyRoundingMode) {
  using T = typename TypeParam::type;
  using Limits = std::numeric_limits<Real<T>>;
  constexpr Index kSize = 20, kRightHandSides = 1000;
  for (const Real<T> size : {3 * Limits::denorm_min(), Limits::min() / 64, Limits::max() / 2}) {
    for (const Wide direction : {Wide(1, 0), Wide(-1, 0), Wide(1, -1)}) {
      for (const int mode : {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD}) {
        const T diagonal = narrowed<T>(direction) * size;
        std::vector<T> a(kSize * kSize), b(kSize * kRightHandSides, diagonal);
        for (Index i = 0; i < kSize; ++i) a[i * kSize + i] = diagonal;
        std::fesetround(mode);
        apply_triangle<T>(Triangular::kSolve, 1, {column_major(a.data(), kSize, kSize, kSize), this->coin()},
                          column_major(b.data(), kSize, kRightHandSides, kSize));
        std::fesetround(FE_TONEAREST);
        ASSERT_TRUE(b == std::vector<T>(b.size(), 1)) << diagonal << " gives " << b[0] << " in mode " << mode;
      }
    }
  }
}

TEST(Trmm, DoesNotSpreadAnInfinityThroughTheUnusedTriangle) {
  const double a[] = {2, 3, NAN, 4}, one = 1;
  double b[] = {5, INFINITY};
  const int m = 2, n = 1;
  dtrmm_("l", "l", "n", "n", &m, &n, &one, a, &m, b, &m);
  EXPECT_EQ(b[0], 10);
}

// Netlib's testers are older than this routine.
TEST(Gemmt, UpdatesEitherTriangleUnderEitherName) {
  const double a[] = {1, 2}, b[] = {3, 4}, one = 1;
  std::vector<double> c = {1, 1, 1, 1};
  const int n = 2, k = 1;
  dgemmt_("U", "N", "T", &n, &k, &one, a, &n, b, &n, &one, c.data(), &n);
  EXPECT_EQ(c, (std::vector<double>{4, 1, 5, 9}));
  dgemmtr_("l", "t", "n", &n, &k, &one, a, &k, b, &k, &one, c.data(), &n);
  EXPECT_EQ(c, (std::vector<double>{7, 7, 5, 17}));
}

}  // namespace
}  // namespace gemmlab::test
