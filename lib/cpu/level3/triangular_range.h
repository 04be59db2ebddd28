// TRMM and TRSM on entries so large or so small that the usual steps could leave the range. See gemm/range.h.
#pragma once

#include "level3.h"
#include "lib/cpu/gemm/range.h"

namespace gemmlab {

template <class T>
Exponents exponents_of_triangle(const Triangle<T>& A) {
  const Matrix<const T> lower = A.lower ? A.entries : A.entries.transposed();
  ExponentSurvey<T> survey;
  for (Index j = 0; j < A.size(); ++j) {
    survey.include(A.unit ? T(1) : lower(j, j));
    if (j > 0) survey.include(lower.block(j, 0, 1, j));
  }
  return survey.exponents();
}

// The steps multiply by alpha last, or when solving first. Callers seldom pass any but 1 or -1, so every
// other alpha has the entries looked at.
template <class T>
bool needs_extended_range(Triangular operation, T alpha, const Triangle<T>& A, Matrix<const T> B) {
  if (alpha == T(1) || alpha == T(-1)) return false;
  const Exponents a = exponents_of_triangle(A), b = exponents_of<T>(B);
  if (operation == Triangular::kMultiply) return !alpha_can_go_last(alpha, a, b, A.size());
  // A solve forms alpha b, divides it by one entry of A, and multiplies that by another.
  const Exponents terms = (exponents_of<T>(alpha) * b * a.inverted() * a).summed(A.size());
  return may_overflow<T>(terms) || may_underflow<T>(terms);
}

template <class T>
[[gnu::cold, gnu::noinline]] void apply_in_extended_range(Triangular operation, T alpha, const Triangle<T>& A,
                                                          Matrix<T> B) {
  using Wide = Extended<T>;
  const bool solves = operation == Triangular::kSolve;
  const auto entry = [&](Index i, Index p) { return Wide(conjugated_if(A.entries(i, p), A.conjugate)); };
  for (Index j = 0; j < B.cols; ++j) {
    for (Index step = 0; step < A.size(); ++step) {
      const Index i = A.lower == solves ? step : A.size() - 1 - step;
      Wide others = 0;
      for (Index p = A.lower ? 0 : i + 1; p < (A.lower ? i : A.size()); ++p)
        others += entry(i, p) * Wide(B(p, j));
      const Wide b(B(i, j)), diagonal = A.unit ? Wide(1) : entry(i, i);
      B(i, j) = T(solves ? (Wide(alpha) * b - others) / diagonal : Wide(alpha) * (diagonal * b + others));
    }
  }
}

}  // namespace gemmlab
