// The three level-3 algorithms, on sizes past every cut. What they must not read holds NaN.
#include "lib/level3/level3.h"

#include <gemmlab/blas.h>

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
    const bool hermitian = kParts<T> == 2 && this->coin();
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
        entry = narrowed<T>(this->random.template one_of<Wide>({1, -2, kParts<T> == 2 ? Wide(0, 4) : 4}));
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

TEST(Trsm, DividesWhereTheReciprocalWouldOverflow) {
  const double a = 0x1p-1060, one = 1;
  double b = 0x1p-1000;
  const int n = 1;
  dtrsm_("L", "L", "N", "N", &n, &n, &one, &a, &n, &b, &n);
  EXPECT_EQ(b, 0x1p60);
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
