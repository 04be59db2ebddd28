// A symmetric A: its upper rectangles are views of the lower ones, and only its diagonal needs other packing.
#include "halves.h"
#include "level3.h"

namespace gemmlab {
namespace {

constexpr Index kOnStack = 32;

template <class T>
[[gnu::noinline]] void multiply_by_small_square(Product<T> product, bool hermitian) {
  const Matrix<const T> A = product.A;
  OnStack<T, kOnStack * kOnStack> stack;
  const Matrix<T> whole = stack.view(A.rows, A.cols);
  for (Index j = 0; j < A.cols; ++j) {
    whole(j, j) = hermitian ? std::real(A(j, j)) : A(j, j);
    for (Index i = j + 1; i < A.rows; ++i) {
      whole(j, i) = conjugated_if(whole(i, j) = A(i, j), hermitian);
    }
  }
  product.A = whole;
  multiply(product, 1);
}

template <class T>
void multiply_by_halves(const Product<T>& product, bool hermitian, int threads) {
  const Index size = product.A.rows, n = product.C.cols;
  if (size <= kInCache && threads != 1) {
    return for_each_chunk<T>(n, kInCache, size, size, [&](Index j) {
      multiply_by_halves(product.block(0, j, size, kInCache), hermitian, 1);
    });
  }
  if (size <= kOnStack) return multiply_by_small_square(product, hermitian);

  const Index first[] = {0, first_half(size)}, length[] = {first[1], size - first[1]};
  // What the quadrant A(row, col) adds to C. The diagonal's come first, and scale it.
  const auto quadrant = [&](int row, int col) {
    const bool upper = row < col;
    Product<T> part = product.block(first[row], 0, length[row], n);
    part.A =
        (upper ? product.A.transposed() : product.A).block(first[row], first[col], length[row], length[col]);
    part.B = product.B.block(first[col], 0, length[col], n);
    part.conjugate_a ^= upper && hermitian;
    if (row != col) part.beta = 1;
    return part;
  };
  multiply_by_halves(quadrant(0, 0), hermitian, threads);
  multiply_by_halves(quadrant(1, 1), hermitian, threads);
  multiply(quadrant(1, 0), threads);
  multiply(quadrant(0, 1), threads);
}

}  // namespace

template <class T>
void multiply_symmetric(const Product<T>& product, bool hermitian) {
  const bool only_scales = product.alpha == T(0) || product.C.cols == 0;
  only_scales ? multiply(product) : multiply_by_halves(product, hermitian, 0);
}

#define INSTANTIATE(T) template void multiply_symmetric(const Product<T>&, bool);
GEMMLAB_FOR_BLAS_TYPES(INSTANTIATE)

}  // namespace gemmlab
