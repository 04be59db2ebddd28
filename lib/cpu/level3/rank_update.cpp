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
[[gnu::noinline, gnu::flatten]] void update_small_triangle(const Product<T>& product, Mirror mirror) {
  const Matrix<T> C = product.C;
  const T beta = product.beta;
  OnStack<T, kOnStack * kOnStack> stack;
  const Matrix<T> square = stack.view(C.rows, C.cols);
  multiply<T>({product.alpha, product.A, product.B, 0, square, product.conjugate_a, product.conjugate_b}, 1);
  const auto for_each_entry = [&](const auto& visit) {
    for (Index j = 0; j < C.cols; ++j) {
      for (Index i = j; i < C.rows; ++i) visit(C(i, j), square(i, j), square(j, i));
    }
  };
  if (mirror != Mirror::kNone) {
    for_each_entry(
        [&](T&, T& sum, T image) { sum += conjugated_if(image, mirror == Mirror::kConjugateTransposed); });
  }
  if (beta == T(0)) return for_each_entry([](T& entry, T sum, T&) { entry = sum; });
  if (beta == T(1)) return for_each_entry([](T& entry, T sum, T&) { entry += sum; });
  for_each_entry([&](T& entry, T sum, T&) { entry = beta * entry + sum; });
}

// Everything below the diagonal's squares of size `square`.
template <class T>
void update_rectangles(const Product<T>& product, Mirror mirror, Index square, int threads) {
  const Index size = product.C.rows;
  if (size <= square) return;
  const Index half = round_up(size / 2, square);
  update_rectangles(on_diagonal(product, 0, half), mirror, square, threads);
  const Product<T> below = product.block(half, 0, size - half, half);
  multiply(below, threads);
  if (mirror != Mirror::kNone) {
    const Product<T> above = product.block(0, half, half, size - half).transposed();
    const bool conjugate = mirror == Mirror::kConjugateTransposed;
    multiply<T>({conjugated_if(above.alpha, conjugate), above.A, above.B, 1, below.C,
                 above.conjugate_a != conjugate, above.conjugate_b != conjugate},
                threads);
  }
  update_rectangles(on_diagonal(product, half, size - half), mirror, square, threads);
}

template <class T>
void update_slice(const Product<T>& product, Mirror mirror) {
  constexpr Index kSquare = 24;
  update_rectangles(product, mirror, kSquare, 1);
  for (Index first = 0; first < product.C.rows; first += kSquare)
    update_small_triangle(on_diagonal(product, first, kSquare), mirror);
}

// The many small products would each pack their A and B again. So slices of both are packed here, into L2.
template <class T>
void update_in_cache(const Product<T>& product, Mirror mirror) {
  const Index size = product.C.rows, k = product.A.cols, depth = std::min<Index>(k, 2048 / sizeof(T));
  if (size <= kOnStack) return update_small_triangle(product, mirror);
  const OnHeap<T> a(size, depth), bt(size, depth);
  if (k == 0 || !a || !bt) return update_slice(product, mirror);
  Product<T> slice = product;
  for (Index p = 0; p < k; p += depth, slice.beta = 1) {
    const auto packed = [&](Matrix<const T> from, const OnHeap<T>& room) {
      const Matrix<T> copy = room.view(size, std::min(depth, k - p));
      chosen_instruction_set().copy(from.block(0, p, size, depth), copy);
      return copy;
    };
    slice.A = packed(product.A, a);
    // In SYRK and HERK they are the same.
    const Matrix<const T> Bt = product.B.transposed();
    const bool same = Bt.data == product.A.data && Bt.row_stride == product.A.row_stride &&
                      Bt.col_stride == product.A.col_stride;
    slice.B = (same ? slice.A : packed(Bt, bt)).transposed();
    update_slice(slice, mirror);
  }
}

}  // namespace

template <class T>
void update_lower_triangle(const Product<T>& request, Mirror mirror) {
  Product<T> product = request;
  if (product.alpha == T(0)) product.A.cols = product.B.rows = 0;
  if (product.C.rows == 0 || (product.A.cols == 0 && product.beta == T(1))) return;
  update_rectangles(product, mirror, kInCache, 0);
  for_each_chunk<T>(product.C.rows, kInCache, kInCache, product.A.cols,
                    [&](Index first) { update_in_cache(on_diagonal(product, first, kInCache), mirror); });
}

#define INSTANTIATE(T) template void update_lower_triangle(const Product<T>&, Mirror);
GEMMLAB_FOR_BLAS_TYPES(INSTANTIATE)

}  // namespace gemmlab
