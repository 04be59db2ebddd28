// A triangular A. Multiplying and solving take the same three steps, in opposite orders:
//
//   | A11     | | B1 |     multiply:  B2 = A22 B2,     B2 += A21 B1,  B1 = A11 B1
//   | A21 A22 | | B2 |     solve:     B1 = A11 \ B1,   B2 -= A21 B1,  B2 = A22 \ B2
//
// If A is upper, half 1 is the bottom one.
#include <cmath>

#include "halves.h"
#include "level3.h"

namespace gemmlab {
namespace {

constexpr Index kStaged = 32, kRowByRow = 8;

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
    const InstructionSet& set = chosen_instruction_set();
    // Row i = beta (row i) + factor (`weights` times the rows from `first` on).
    const auto combine = [&](Index i, T beta, T factor, Index first, Matrix<const T> weights,
                             bool conjugate) {
      const Product<T> row{
          factor,   weights, B.block(first, 0, weights.cols, B.cols), beta, B.block(i, 0, 1, B.cols),
          conjugate};
      multiply_in_place(row.transposed(), set.kernels<T>());
    };
    const auto scale = [&](Index i, T by, bool conjugate) {
      combine(i, 0, 1, i, column_major<const T>(&by, 1, 1, 1), conjugate);
    };

    for (Index step = 0; step < A.size(); ++step) {
      const Index i = A.lower == solves_ ? step : A.size() - 1 - step;
      const Index own = !solves_ && !A.unit;  // whether the diagonal is just one more weight
      const Index first = A.lower ? 0 : i + 1 - own, count = (A.lower ? i : A.size() - 1 - i) + own;
      if (count > 0) {
        combine(i, own ? 0 : alpha, solves_ ? -1 : alpha, first, A.entries.block(i, first, 1, count),
                A.conjugate);
      } else if (alpha != T(1)) {
        scale(i, alpha, false);
      }
      if (!solves_ || A.unit) continue;
      const T diagonal = A.entries(i, i), reciprocal = T(1) / diagonal;
      if (std::isnormal(std::abs(std::real(reciprocal)) + std::abs(std::imag(reciprocal)))) {
        scale(i, reciprocal, A.conjugate);
      } else {  // the quotients may still be in range
        for (Index j = 0; j < B.cols; ++j) B(i, j) /= conjugated_if(diagonal, A.conjugate);
      }
    }
  }

  bool solves_;
  int threads_;
};

}  // namespace

template <class T>
void apply_triangle(Triangular operation, T alpha, const Triangle<T>& A, Matrix<T> B) {
  if (B.rows == 0 || B.cols == 0) return;
  alpha == T(0) ? multiply<T>({0, A.entries, B, 0, B}) : Steps<T>(operation, 0).apply(alpha, A, B);
}

#define INSTANTIATE(T) template void apply_triangle(Triangular, T, const Triangle<T>&, Matrix<T>);
GEMMLAB_FOR_BLAS_TYPES(INSTANTIATE)

}  // namespace gemmlab
