// TRMM and TRSM on entries so large or so small that the usual steps could leave the range. See gemm/range.h.
#pragma once

#include "level3.h"
#include "lib/cpu/gemm/range.h"

namespace gemmlab {

// Visits the stored entries, as columns or else as rows, whichever are contiguous.
template <class T, class Visit>
void for_each_stored_run(Triangle<T> A, const Visit& visit) {
  if (A.entries.row_stride != 1) A = A.transposed();
  const Index skipped = A.unit ? 1 : 0;
  for (Index j = 0; j < A.size(); ++j) {
    const Index first = A.lower ? j + skipped : 0, end = A.lower ? A.size() : j + 1 - skipped;
    if (first < end) visit(A.entries.block(first, j, end - first, 1));
  }
}

template <class T>
bool is_mid_range(const Triangle<T>& A) {
  bool all = true;
  for_each_stored_run(A, [&](Matrix<const T> run) { all = all && is_mid_range(run); });
  return all;
}

template <class T>
Exponents exponents_of_triangle(const Triangle<T>& A) {
  ExponentSurvey<T> survey;
  if (A.unit) survey.include(T(1));
  for_each_stored_run(A, [&](Matrix<const T> run) { survey.include(run); });
  return survey.exponents();
}

// The steps multiply by alpha last, or when solving first. Callers seldom pass any but 1 or -1, so every
// other alpha has the entries looked at.
template <class T>
bool needs_extended_range(Triangular operation, T alpha, const Triangle<T>& A, Matrix<const T> B) {
  if (alpha == T(1) || alpha == T(-1)) return false;
  if (is_usual_alpha(alpha) && is_mid_range(A) && is_mid_range(B)) return false;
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
