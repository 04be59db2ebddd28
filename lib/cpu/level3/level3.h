// The rest of level 3, as three algorithms on views. Each cuts its triangle in halves: the rectangle between
// them is a plain product, and so nearly all the work is. docs/level3.md has the pictures.
#pragma once

#include "lib/cpu/base/product.h"

namespace gemmlab {

// One triangle of a square matrix. The other is never touched.
template <class T>
struct Triangle {
  Matrix<const T> entries;
  bool lower;
  bool conjugate = false;
  bool unit = false;  // whether the diagonal counts as ones, and is not touched either

  Index size() const { return entries.rows; }
  Triangle transposed() const { return {entries.transposed(), !lower, conjugate, unit}; }
  Triangle diagonal_block(Index first, Index size) const {
    return {entries.block(first, first, size, size), lower, conjugate, unit};
  }
};

// The lower triangle of C = alpha A B + beta C: GEMMT, SYRK and HERK. For SYR2K and HER2K, the mirror image
// of alpha A B is added too.
enum class Mirror { kNone, kTransposed, kConjugateTransposed };
template <class T>
void update_lower_triangle(const Product<T>& product, Mirror mirror = Mirror::kNone);

// C = alpha A B + beta C, for an A of which only the lower triangle is read: SYMM, and if `hermitian` HEMM.
template <class T>
void multiply_symmetric(const Product<T>& product, bool hermitian);

// B = alpha A B for TRMM, or the X with A X = alpha B for TRSM.
enum class Triangular { kMultiply, kSolve };
template <class T>
void apply_triangle(Triangular operation, T alpha, const Triangle<T>& A, Matrix<T> B);

}  // namespace gemmlab
