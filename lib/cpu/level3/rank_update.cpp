// A triangle of C: the loops only get other bounds.
//
// The triangle is halved again and again, and each rectangle between two halves is a plain product. Large
// rectangles are shared among the threads. Triangles that fit in L2 go to one thread each, which halves them
// further, down to small squares on the diagonal.
#include "halves.h"
#include "level3.h"
#include "lib/cpu/gemm/multiply.h"

namespace gemmlab {
namespace {

using namespace fitted;

template <class T>
Product<T> on_diagonal(const Product<T>& product, Index first, Index size) {
  return product.block(first, first, size, size);
}

// The kernels know only rectangles. So the whole square is computed aside, and half of it is used.
template <class T>
[[gnu::noinline, gnu::flatten]] void update_small_triangle(const Product<T>& product, Mirror mirror) {
  const Matrix<T> C = product.C;
  const T beta = product.beta;
  OnStack<T, kOnStackRows * kOnStackRows> stack;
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
void update_on_one_thread(const Product<T>& product, Mirror mirror) {
  update_rectangles(product, mirror, kDiagonalSquareRows, 1);
  for (Index first = 0; first < product.C.rows; first += kDiagonalSquareRows)
    update_small_triangle(on_diagonal(product, first, kDiagonalSquareRows), mirror);
}

// The many small products would each pack their A and B again. So both are packed here, into L2, a block of
// k at a time.
template <class T>
void update_in_cache(const Product<T>& product, Mirror mirror) {
  const Index size = product.C.rows, k = product.A.cols,
              depth = std::min<Index>(k, kRankUpdateRowBytes / sizeof(T));
  if (size <= kOnStackRows) return update_small_triangle(product, mirror);
  const OnHeap<T> a(size, depth), bt(size, depth);
  if (k == 0 || !a || !bt) return update_on_one_thread(product, mirror);
  Product<T> block = product;
  for (Index p = 0; p < k; p += depth, block.beta = 1) {
    const auto packed = [&](Matrix<const T> from, const OnHeap<T>& memory) {
      const Matrix<T> copy = memory.view(size, std::min(depth, k - p));
      chosen_instruction_set().copy(from.block(0, p, size, depth), copy);
      return copy;
    };
    block.A = packed(product.A, a);
    // In SYRK and HERK they are the same.
    const Matrix<const T> Bt = product.B.transposed();
    const bool same = Bt.data == product.A.data && Bt.row_stride == product.A.row_stride &&
                      Bt.col_stride == product.A.col_stride;
    block.B = (same ? block.A : packed(Bt, bt)).transposed();
    update_on_one_thread(block, mirror);
  }
}

}  // namespace

template <class T>
void update_lower_triangle(const Product<T>& request, Mirror mirror) {
  Product<T> product = request;
  if (product.alpha == T(0)) product.A.cols = product.B.rows = 0;
  if (product.C.rows == 0 || (product.A.cols == 0 && product.beta == T(1))) return;
  update_rectangles(product, mirror, kInCacheRows, 0);
  for_each_chunk<T>(product.C.rows, kInCacheRows, kInCacheRows, product.A.cols,
                    [&](Index first) { update_in_cache(on_diagonal(product, first, kInCacheRows), mirror); });
}

#define INSTANTIATE(T) template void update_lower_triangle(const Product<T>&, Mirror);
GEMMLAB_FOR_BLAS_TYPES(INSTANTIATE)
#undef INSTANTIATE

}  // namespace gemmlab
