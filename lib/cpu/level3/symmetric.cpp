// A symmetric A: its upper rectangles are views of the lower ones, and only its diagonal needs other packing.
#include "halves.h"
#include "level3.h"
#include "lib/cpu/gemm/multiply.h"

namespace gemmlab {
namespace {

using namespace fitted;

// Writes A out in `whole`, and multiplies by that.
template <class T>
void multiply_by_square(Product<T> product, bool hermitian, Matrix<T> whole) {
  const Matrix<const T> A = product.A;
  for (Index j = 0; j < A.cols; ++j) {
    whole(j, j) = hermitian ? std::real(A(j, j)) : A(j, j);
    for (Index i = j + 1; i < A.rows; ++i) whole(j, i) = conjugated_if(whole(i, j) = A(i, j), hermitian);
  }
  product.A = whole;
  multiply(product);
}

template <class T>
[[gnu::noinline]] void multiply_by_small_square(const Product<T>& product, bool hermitian) {
  OnStack<T, kOnStackRows * kOnStackRows> stack;
  multiply_by_square(product, hermitian, stack.view(product.A.rows, product.A.rows));
}

template <class T>
void multiply_by_halves(const Product<T>& product, bool hermitian) {
  const Index size = product.A.rows, n = product.C.cols;
  if (size <= kOnStackRows) return multiply_by_small_square(product, hermitian);
  if (size <= kWrittenOutRows && size <= kWrittenOutRowsPerColumn * n) {
    if (const OnHeap<T> heap{size, size})
      return multiply_by_square(product, hermitian, heap.view(size, size));
  }

  const Index first[] = {0, first_half(size)}, length[] = {first[1], size - first[1]};
  // What the quadrant A(row, col) adds to C. The diagonal's come first, and scale it.
  const auto quadrant = [&](int row, int col) {
    const bool upper = row < col;
    Product<T> term = product.block(first[row], 0, length[row], n);
    term.A =
        (upper ? product.A.transposed() : product.A).block(first[row], first[col], length[row], length[col]);
    term.B = product.B.block(first[col], 0, length[col], n);
    term.conjugate_a ^= upper && hermitian;
    if (row != col) term.beta = 1;
    return term;
  };
  multiply_by_halves(quadrant(0, 0), hermitian);
  multiply_by_halves(quadrant(1, 1), hermitian);
  multiply(quadrant(1, 0));
  multiply(quadrant(0, 1));
}

}  // namespace

template <class T>
void multiply_symmetric(const Product<T>& product, bool hermitian) {
  const bool only_scales = product.alpha == T(0) || product.C.cols == 0;
  if (only_scales) return multiply(product);
  multiply_by_halves(product, hermitian);
}

#define INSTANTIATE(T) template void multiply_symmetric(const Product<T>&, bool);
GEMMLAB_FOR_BLAS_TYPES(INSTANTIATE)
#undef INSTANTIATE

}  // namespace gemmlab
