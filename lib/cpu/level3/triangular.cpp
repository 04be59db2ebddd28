// A triangular A. Multiplying and solving take the same three steps, in opposite orders:
//
//   | A11     | | B1 |     multiply:  B2 = A22 B2,     B2 += A21 B1,  B1 = A11 B1
//   | A21 A22 | | B2 |     solve:     B1 = A11 \ B1,   B2 -= A21 B1,  B2 = A22 \ B2
//
// If A is upper, half 1 is the bottom one.
#include <cmath>

#include "halves.h"
#include "level3.h"
#include "lib/cpu/gemm/range.h"

namespace gemmlab {
namespace {

constexpr Index kStaged = 32, kRowByRow = 16;

// Whether 1 / x is a normal number. The reciprocal itself cannot tell: if it overflows when rounding toward
// zero, it becomes the largest finite number.
template <class T>
bool has_normal_reciprocal(T x) {
  constexpr Real<T> kLeast = 4 * std::numeric_limits<Real<T>>::min();
  return has_magnitude_within(x, kLeast, 1 / kLeast);
}

template <class T>
class Steps {
 public:
  Steps(Triangular operation, int threads) : solves_(operation == Triangular::kSolve), threads_(threads) {}

  void apply(T alpha, const Triangle<T>& A, Matrix<T> B) const {
    const Index size = A.size();
    if (size <= kInCache && threads_ != 1) {
      Steps alone = *this;
      alone.threads_ = 1;
      return for_each_chunk<T>(B.cols, kInCache, size, size / 2,
                               [&](Index j) { alone.apply(alpha, A, B.block(0, j, size, kInCache)); });
    }
    if (size <= kStaged && B.col_stride != 1) return apply_on_stage(alpha, A, B);
    if (size <= kRowByRow) return apply_row_by_row(alpha, A, B);

    const Index top = first_half(size);
    const Index first1 = A.lower ? 0 : top, size1 = A.lower ? top : size - top;
    const Index first2 = A.lower ? top : 0, size2 = size - size1;
    const Matrix<T> B1 = B.block(first1, 0, size1, B.cols), B2 = B.block(first2, 0, size2, B.cols);
    const Matrix<const T> A21 = A.entries.block(first2, first1, size2, size1);
    if (solves_) {
      apply(alpha, A.part(first1, size1), B1);
      multiply<T>({-1, A21, B1, alpha, B2, A.conjugate}, threads_);
      apply(1, A.part(first2, size2), B2);
    } else {
      apply(alpha, A.part(first2, size2), B2);
      multiply<T>({alpha, A21, B1, 1, B2, A.conjugate}, threads_);
      apply(alpha, A.part(first1, size1), B1);
    }
  }

 private:
  // B's columns are independent problems, so the vectors should run across them. Strips of B are copied to
  // where its rows are contiguous.
  [[gnu::noinline]] void apply_on_stage(T alpha, const Triangle<T>& A, Matrix<T> B) const {
    constexpr Index kWidth = kMaxColumnBytes / sizeof(T);
    const InstructionSet& set = chosen_instruction_set();
    OnStack<T, kWidth * kStaged> stack;
    for (Index j = 0; j < B.cols; j += kWidth) {
      const Matrix<T> strip = B.block(0, j, B.rows, kWidth),
                      stage = stack.view(strip.cols, strip.rows).transposed();
      set.copy(strip, stage);
      apply(alpha, A, stage);
      set.copy(stage, strip);
    }
  }

  // A row of B is a tile one column wide, so the micro-kernel does this too. It reads before it writes.
  [[gnu::flatten]] void apply_row_by_row(T alpha, const Triangle<T>& A, Matrix<T> B) const {
    const Kernels<T>& kernels = chosen_instruction_set().kernels<T>();
    // Adds rows of B, weighted by a row of A, to another.
    const auto tile_for = [&](T factor, T beta, bool conjugate) {
      return Tile<T>(Product<T>{factor, A.entries.block(0, 0, 1, 1), B.block(0, 0, 1, 1), beta, B, conjugate}
                         .transposed());
    };
    const Index own = !solves_ && !A.unit;  // whether the diagonal is just one more weight
    Tile<T> adding = tile_for(solves_ ? -1 : alpha, own ? 0 : alpha, A.conjugate);
    const Tile<T> times_alpha = tile_for(1, 0, false), times_weight = tile_for(1, 0, A.conjugate);
    const bool divides = solves_ && !A.unit;
    T reciprocals[kRowByRow];
    for (Index i = 0; i < A.size() && divides; ++i)
      reciprocals[i] = has_normal_reciprocal(A.entries(i, i)) ? T(1) / A.entries(i, i) : T(0);

    for (Index j = 0, width = 0; j < B.cols; j += width) {
      width = next_extent(B.cols - j, kernels.shape.tallest, kernels.shape.lanes);
      const MicroKernel<T> kernel = (*kernels.by_height[width])[1];
      for (Index step = 0; step < A.size(); ++step) {
        const Index i = A.lower == solves_ ? step : A.size() - 1 - step, first = A.lower ? 0 : i + 1 - own;
        T* const row = &B(i, j);
        adding.k = (A.lower ? i : A.size() - 1 - i) + own;
        if (adding.k > 0) {
          kernel(adding, &B(first, j), &A.entries(i, first), row, width, 1);
        } else if (alpha != T(1)) {
          kernel(times_alpha, row, &alpha, row, width, 1);
        }
        if (!divides) continue;
        if (reciprocals[i] != T(0)) {
          kernel(times_weight, row, &reciprocals[i], row, width, 1);
        } else {  // the quotients may still be in range
          const Extended<T> divisor(conjugated_if(A.entries(i, i), A.conjugate));
          for (Index e = 0; e < width; ++e) row[e] = T(Extended<T>(row[e]) / divisor);
        }
      }
    }
  }

  bool solves_;
  int threads_;
};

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

}  // namespace

template <class T>
void apply_triangle(Triangular operation, T alpha, const Triangle<T>& A, Matrix<T> B) {
  if (B.rows == 0 || B.cols == 0) return;
  if (alpha == T(0)) return multiply<T>({0, A.entries, B, 0, B});
  if (needs_extended_range<T>(operation, alpha, A, B)) return apply_in_extended_range(operation, alpha, A, B);
  Steps<T>(operation, 0).apply(alpha, A, B);
}

#define INSTANTIATE(T) template void apply_triangle(Triangular, T, const Triangle<T>&, Matrix<T>);
GEMMLAB_FOR_BLAS_TYPES(INSTANTIATE)

}  // namespace gemmlab
