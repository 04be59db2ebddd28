// lapack_user N: solves random systems by LAPACK's LU and Cholesky, with whatever BLAS it is given.
// It prints each factorisation's best time, and fails if a residual is too large.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "testcpp/harness/problem/random.h"
#include "testcpp/plugin/clock.h"

extern "C" {
void dgetrf_(const int* m, const int* n, double* a, const int* lda, int* pivots, int* info);
void dgetrs_(const char* trans, const int* n, const int* columns, const double* a, const int* lda,
             const int* pivots, double* b, const int* ldb, int* info, std::size_t);
void dpotrf_(const char* triangle, const int* n, double* a, const int* lda, int* info, std::size_t);
void dpotrs_(const char* triangle, const int* n, const int* columns, const double* a, const int* lda,
             double* b, const int* ldb, int* info, std::size_t);
}

namespace {

using Numbers = std::vector<double>;

// The largest of |A x - b| / (|A| |x|) over the rows, for a b of ones.
double residual(const Numbers& A, const Numbers& x) {
  Numbers error(x.size(), -1), scale(x.size());
  for (std::size_t e = 0; e < A.size(); ++e) {
    error[e % x.size()] += A[e] * x[e / x.size()];
    scale[e % x.size()] += std::abs(A[e] * x[e / x.size()]);
  }
  double worst = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (!(std::abs(error[i]) / scale[i] <= worst)) worst = std::abs(error[i]) / scale[i];
    if (std::isnan(worst)) break;
  }
  return worst;
}

template <class Factor, class Solve>
bool is_right(const char* name, const Numbers& A, int n, const Factor& factor, const Solve& solve) {
  Numbers factors, x(n, 1);
  double seconds = INFINITY;
  for (int round = 0; round < 3; ++round) {
    factors = A;
    seconds = std::min(seconds, lab::seconds_of([&] { factor(factors.data()); }));
  }
  solve(factors.data(), x.data());
  const double error = residual(A, x);
  std::printf("  %-12s %8.4f s   residual %.1e\n", name, seconds, error);
  return error < n * 0x1p-53;
}

}  // namespace

int main(int argc, char** argv) {
  const int n = argc > 1 ? std::atoi(argv[1]) : 500, one = 1;
  lab::Random random(1);
  Numbers A(std::size_t(n) * n);
  for (double& entry : A) entry = double(random.between(-1'000'000, 1'000'000)) / 1e6;
  std::vector<int> pivots(n);
  int info = 0;
  bool right = is_right(
      "dgetrf", A, n, [&](double* a) { dgetrf_(&n, &n, a, &n, pivots.data(), &info); },
      [&](double* a, double* b) { dgetrs_("N", &n, &one, a, &n, pivots.data(), b, &n, &info, 1); });

  for (std::size_t j = 0; j < std::size_t(n); ++j) {
    for (std::size_t i = 0; i < j; ++i) A[i + j * n] = A[j + i * n];
    A[j + j * n] = 4 * std::sqrt(n);  // enough to make it positive definite
  }
  for (const char* triangle : {"L", "U"}) {
    right &= is_right(
        *triangle == 'L' ? "dpotrf lower" : "dpotrf upper", A, n,
        [&](double* a) { dpotrf_(triangle, &n, a, &n, &info, 1); },
        [&](double* a, double* b) { dpotrs_(triangle, &n, &one, a, &n, b, &n, &info, 1); });
  }
  return right ? 0 : 1;
}
