// A triangle of C: the loops only get other bounds.
#include "halves.h"
#include "level3.h"

namespace gemmlab {
namespace {

constexpr Index kOnStack = 32;

template <class T>
Product<T> on_diagonal(const Product<T>& product, Index first, Index size) {
  return product.block(first, first, size, size);
}

// The kernels know only rectangles. So the whole square is computed aside, and half of it is used.
template <class T>
[[gnu::noinline]] void update_small_triangle(const Product<T>& product) {
  const Matrix<T> C = product.C;
  const T beta = product.beta;
  OnStack<T, kOnStack * kOnStack> stack;
  Product<T> square = product.into(stack.view(C.rows, C.cols));
  square.beta = 0;
  multiply(square, 1);
  const auto merge = [&](const auto& combine) {
    for (Index j = 0; j < C.cols; ++j) {
      for (Index i = j; i < C.rows; ++i)
        C(i, j) = combine(C(i, j), square.C.data[i + j * square.C.col_stride]);
    }
  };
  if (beta == T(0)) return merge([](const T&, T sum) { return sum; });
  if (beta == T(1)) return merge([](T old, T sum) { return old + sum; });
  merge([&](T old, T sum) { return beta * old + sum; });
}

// Everything below the diagonal's squares of size `square`.
template <class T>
void update_rectangles(const Product<T>& product, Index square, int threads) {
  const Index size = product.C.rows, half = round_up(size / 2, square);
  if (size <= square) return;
  update_rectangles(on_diagonal(product, 0, half), square, threads);
  multiply(product.block(half, 0, size - half, half), threads);
  update_rectangles(on_diagonal(product, half, size - half), square, threads);
}

// k is cut too, so that the many small products find A and B in L2.
template <class T>
void update_in_cache(const Product<T>& product) {
  constexpr Index kDepth = 2048 / sizeof(T);
  const Index size = product.C.rows, square = size <= kOnStack ? size : 24;
  Product<T> slice = product;
  for (Index p = 0; p == 0 || p < product.A.cols; p += kDepth, slice.beta = 1) {
    slice.A = product.A.block(0, p, size, kDepth);
    slice.B = product.B.block(p, 0, kDepth, size);
    update_rectangles(slice, square, 1);
    for (Index first = 0; first < size; first += square)
      update_small_triangle(on_diagonal(slice, first, square));
  }
}

}  // namespace

template <class T>
void update_lower_triangle(const Product<T>& request) {
  Product<T> product = request;
  if (product.alpha == T(0)) product.A.cols = product.B.rows = 0;
  if (product.C.rows == 0 || (product.A.cols == 0 && product.beta == T(1))) return;
  update_rectangles(product, kInCache, 0);
  for_each_chunk<T>(product.C.rows, kInCache, kInCache, product.A.cols,
                    [&](Index first) { update_in_cache(on_diagonal(product, first, kInCache)); });
}

#define INSTANTIATE(T) template void update_lower_triangle(const Product<T>&);
GEMMLAB_FOR_BLAS_TYPES(INSTANTIATE)

}  // namespace gemmlab
