// A triangular A. Multiplying and solving take the same three steps, in opposite orders:
//
//   | A11     | | B1 |     multiply:  B2 = A22 B2,     B2 += A21 B1,  B1 = A11 B1
//   | A21 A22 | | B2 |     solve:     B1 = A11 \ B1,   B2 -= A21 B1,  B2 = A22 \ B2
//
// If A is upper, half 1 is the bottom one. The step in the middle is a plain product. The other two are
// halved again, until a triangle is small enough to be done row by row.
#include "halves.h"
#include "level3.h"
#include "lib/cpu/gemm/multiply.h"
#include "triangular_range.h"

namespace gemmlab {
namespace {

using namespace fitted;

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
    // The rectangles of such a triangle are too small to share, so the threads take chunks of B's columns.
    if (size <= kInCacheRows && threads_ != 1) {
      Steps alone = *this;
      alone.threads_ = 1;
      return for_each_chunk<T>(B.cols, kInCacheRows, size, size / 2,
                               [&](Index j) { alone.apply(alpha, A, B.block(0, j, size, kInCacheRows)); });
    }
    if (size <= kOnStackRows && B.col_stride != 1) return apply_on_copies(alpha, A, B);
    if (size <= kRowByRowRows) return apply_row_by_row(alpha, A, B);

    const Index top = first_half(size);
    const Index first1 = A.lower ? 0 : top, size1 = A.lower ? top : size - top;
    const Index first2 = A.lower ? top : 0, size2 = size - size1;
    const Matrix<T> B1 = B.block(first1, 0, size1, B.cols), B2 = B.block(first2, 0, size2, B.cols);
    const Matrix<const T> A21 = A.entries.block(first2, first1, size2, size1);
    if (solves_) {
      apply(alpha, A.diagonal_block(first1, size1), B1);
      multiply<T>({-1, A21, B1, alpha, B2, A.conjugate}, threads_);
      apply(1, A.diagonal_block(first2, size2), B2);
    } else {
      apply(alpha, A.diagonal_block(first2, size2), B2);
      multiply<T>({alpha, A21, B1, 1, B2, A.conjugate}, threads_);
      apply(alpha, A.diagonal_block(first1, size1), B1);
    }
  }

 private:
  // B's columns are independent problems, so the vectors should run across them. Strips of B are copied to
  // where its rows are contiguous.
  [[gnu::noinline]] void apply_on_copies(T alpha, const Triangle<T>& A, Matrix<T> B) const {
    constexpr Index kWidth = kMaxColumnBytes / sizeof(T);
    const InstructionSet& set = chosen_instruction_set();
    OnStack<T, kWidth * kOnStackRows> stack;
    for (Index j = 0; j < B.cols; j += kWidth) {
      const Matrix<T> strip = B.block(0, j, B.rows, kWidth),
                      copy = stack.view(strip.cols, strip.rows).transposed();
      set.copy(strip, copy);
      apply(alpha, A, copy);
      set.copy(copy, strip);
    }
  }

  // The new row i of B is a weighted sum of rows of B, and the weights are in row i of A. Transposed, that is
  // a matrix times one column: B' A(i, :)'. So the micro-kernel for tiles of one column computes it, with its
  // vectors along the rows of B. It reads all its inputs before it writes, so it may work in place.
  [[gnu::flatten]] void apply_row_by_row(T alpha, const Triangle<T>& A, Matrix<T> B) const {
    const Kernels<T>& kernels = chosen_instruction_set().kernels<T>();
    // For: row = factor (weights times rows of B) + beta row. They start with k = 1, for a single weight.
    const auto arguments_for = [&](T factor, T beta, bool conjugate) {
      const Product<T> product{factor, A.entries.block(0, 0, 1, 1), B.block(0, 0, 1, 1), beta, B, conjugate};
      return KernelArguments<T>(product.transposed());
    };
    // To TRMM, an entry on the diagonal is one more weight. TRSM divides by it.
    const Index own_weights = !solves_ && !A.unit ? 1 : 0;
    const bool divides = solves_ && !A.unit;
    KernelArguments<T> adding = arguments_for(solves_ ? -1 : alpha, own_weights ? 0 : alpha, A.conjugate);
    const KernelArguments<T> times_alpha = arguments_for(1, 0, false),
                             times_reciprocal = arguments_for(1, 0, A.conjugate);
    T reciprocals[kRowByRowRows];  // 0 where there is none in range
    for (Index i = 0; i < A.size() && divides; ++i)
      reciprocals[i] = has_normal_reciprocal(A.entries(i, i)) ? T(1) / A.entries(i, i) : T(0);

    // As many columns of B as a tile has rows.
    for (Index j = 0, width = 0; j < B.cols; j += width) {
      width = next_extent(B.cols - j, kernels.shape.tallest, kernels.shape.lanes);
      const MicroKernel<T> kernel = kernels.of_size(width, 1);
      // A solve needs the other rows after they have changed, and a multiplication before.
      for (Index step = 0; step < A.size(); ++step) {
        const Index i = A.lower == solves_ ? step : A.size() - 1 - step;
        const Index first_weight = A.lower ? 0 : i + 1 - own_weights;
        T* const row = &B(i, j);
        adding.k = (A.lower ? i : A.size() - 1 - i) + own_weights;
        if (adding.k > 0) {
          kernel(adding, &B(first_weight, j), &A.entries(i, first_weight), row, width, 1);
        } else if (alpha != T(1)) {
          kernel(times_alpha, row, &alpha, row, width, 1);
        }
        if (!divides) continue;
        if (reciprocals[i] != T(0)) {
          kernel(times_reciprocal, row, &reciprocals[i], row, width, 1);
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
#undef INSTANTIATE

}  // namespace gemmlab
