// The rest of level 3 through the Fortran and C interfaces. Sides, triangles, transposes and layouts all
// become views, until one case of each algorithm is left.
#include "lib/cpu/level3/level3.h"

#include <gemmlab/blas.h>

#include "arguments.h"

namespace gemmlab::blas {
namespace {

int side_flag(const char* letter) { return flag<'L', 'R'>(letter, CblasLeft); }
int triangle_flag(const char* letter) { return flag<'U', 'L'>(letter, CblasUpper); }
int diagonal_flag(const char* letter) { return flag<'N', 'U'>(letter, CblasNonUnit); }
bool is_side(int side) { return side == CblasLeft || side == CblasRight; }
bool is_triangle(int triangle) { return triangle == CblasUpper || triangle == CblasLower; }

template <class T>
void update_triangle(int triangle, const Product<T>& product, Mirror mirror = Mirror::kNone) {
  update_lower_triangle(triangle == CblasLower ? product : product.transposed(), mirror);
}

template <class T>
void gemmt(Caller caller, int triangle, int transa, int transb, Index n, Index k, T alpha, const void* a,
           Index lda, const void* b, Index ldb, T beta, void* c, Index ldc) {
  const Stored<const T> A(caller, transa, a, n, k, lda), B(caller, transb, b, k, n, ldb);
  const Stored<T> C(caller, CblasNoTrans, c, n, n, ldc);
  if (!caller.accepts({{is_triangle(triangle), 1},
                       {is_transpose_flag(transa), 2, 3},
                       {is_transpose_flag(transb), 3, 2},
                       {n >= 0, 4},
                       {k >= 0, 5},
                       {A.fits, 8, 10},
                       {B.fits, 10, 8},
                       {C.fits, 13}})) {
    return;
  }
  update_triangle<T>(triangle, {alpha, A.view, B.view, beta, C.view, conjugates(transa), conjugates(transb)});
}

// C = alpha A B' + beta C, and for a Rank of 2 the mirror image of that product too.
template <class T, bool Hermitian, int Rank>
void rank_update(Caller caller, int triangle, int trans, Index n, Index k, T alpha, const void* a, Index lda,
                 const void* b, Index ldb, T beta, void* c, Index ldc) {
  const Stored<const T> A(caller, trans, a, n, k, lda), B(caller, trans, b, n, k, ldb);
  const Stored<T> C(caller, CblasNoTrans, c, n, n, ldc);
  const bool is_trans = trans == CblasNoTrans || (trans == CblasTrans && !Hermitian) ||
                        (trans == CblasConjTrans && (Hermitian || !kIsComplex<T>));
  if (!caller.accepts({{is_triangle(triangle), 1},
                       {is_trans, 2},
                       {n >= 0, 3},
                       {k >= 0, 4},
                       {A.fits, 7},
                       {B.fits, 9},
                       {C.fits, Rank == 1 ? 10 : 12}})) {
    return;
  }
  if ((alpha == T(0) || k == 0) && beta == T(1)) return;

  // A Hermitian diagonal is real, whatever was stored there and however the sums rounded.
  const auto make_diagonal_real = [&] {
    if constexpr (Hermitian) {
      for (Index i = 0; i < n; ++i) C.view(i, i).imag(0);
    }
  };
  constexpr Mirror kMirror = Rank == 1   ? Mirror::kNone
                             : Hermitian ? Mirror::kConjugateTransposed
                                         : Mirror::kTransposed;
  make_diagonal_real();
  update_triangle<T>(triangle,
                     {alpha, A.view, B.view.transposed(), beta, C.view, Hermitian && transposes(trans),
                      Hermitian && !transposes(trans)},
                     kMirror);
  make_diagonal_real();
}

template <class T, bool Hermitian>
void symmetric(Caller caller, int side, int triangle, Index m, Index n, T alpha, const void* a, Index lda,
               const void* b, Index ldb, T beta, void* c, Index ldc) {
  const Index size = side == CblasLeft ? m : n;
  const Stored<const T> A(caller, CblasNoTrans, a, size, size, lda), B(caller, CblasNoTrans, b, m, n, ldb);
  const Stored<T> C(caller, CblasNoTrans, c, m, n, ldc);
  if (!caller.accepts({{is_side(side), 1},
                       {is_triangle(triangle), 2},
                       {m >= 0, 3, 4},
                       {n >= 0, 4, 3},
                       {A.fits, 7},
                       {B.fits, 9},
                       {C.fits, 12}})) {
    return;
  }
  // A' is A, or if Hermitian its conjugate. That turns upper into lower, and B A into A' B'.
  const bool upper = triangle == CblasUpper, right = side == CblasRight;
  multiply_symmetric<T>({alpha, upper ? A.view.transposed() : A.view, right ? B.view.transposed() : B.view,
                         beta, right ? C.view.transposed() : C.view, Hermitian && upper != right},
                        Hermitian);
}

template <class T, Triangular Operation>
void triangular(Caller caller, int side, int triangle, int trans, int diagonal, Index m, Index n, T alpha,
                const void* a, Index lda, void* b, Index ldb) {
  const Index size = side == CblasLeft ? m : n;
  const Stored<const T> A(caller, trans, a, size, size, lda);
  const Stored<T> B(caller, CblasNoTrans, b, m, n, ldb);
  if (!caller.accepts({{is_side(side), 1},
                       {is_triangle(triangle), 2},
                       {is_transpose_flag(trans), 3},
                       {diagonal == CblasNonUnit || diagonal == CblasUnit, 4},
                       {m >= 0, 5, 6},
                       {n >= 0, 6, 5},
                       {A.fits, 9},
                       {B.fits, 11}})) {
    return;
  }
  const Triangle<T> factor{A.view, (triangle == CblasLower) != transposes(trans), conjugates(trans),
                           diagonal == CblasUnit};
  side == CblasLeft ? apply_triangle(Operation, alpha, factor, B.view)
                    : apply_triangle(Operation, alpha, factor.transposed(), B.view.transposed());
}

}  // namespace
}  // namespace gemmlab::blas

using namespace gemmlab;
using namespace gemmlab::blas;

// The headers' macros give each function's head, with its parameters' names. NAME is for xerbla_.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define DEFINE_GEMMT(name, NAME, T, Data, Scalar)                                               \
  GEMMLAB_GEMMT(name, Data) {                                                                   \
    gemmt({NAME}, triangle_flag(uplo), transpose_flag(transa), transpose_flag(transb), *n, *k,  \
          value_of<T>(alpha), a, *lda, b, *ldb, value_of<T>(beta), c, *ldc);                    \
  }                                                                                             \
  GEMMLAB_CBLAS_GEMMT(name, Data, Scalar) {                                                     \
    gemmt({NAME, true, layout}, uplo, transa, transb, n, k, value_of<T>(alpha), a, lda, b, ldb, \
          value_of<T>(beta), c, ldc);                                                           \
  }

#define DEFINE_RANK_K(name, NAME, T, Data, Factor, FactorData, Scalar, Hermitian)                          \
  GEMMLAB_RANK_K(name, Data, FactorData) {                                                                 \
    rank_update<T, Hermitian, 1>({NAME}, triangle_flag(uplo), transpose_flag(trans), *n, *k,               \
                                 value_of<Factor>(alpha), a, *lda, a, *lda, value_of<Factor>(beta), c,     \
                                 *ldc);                                                                    \
  }                                                                                                        \
  GEMMLAB_CBLAS_RANK_K(name, Data, Scalar) {                                                               \
    rank_update<T, Hermitian, 1>({NAME, true, layout}, uplo, trans, n, k, value_of<Factor>(alpha), a, lda, \
                                 a, lda, value_of<Factor>(beta), c, ldc);                                  \
  }

#define DEFINE_RANK_2K(name, NAME, T, Data, Scalar, Beta, BetaData, BetaScalar, Hermitian)               \
  GEMMLAB_RANK_2K(name, Data, BetaData) {                                                                \
    rank_update<T, Hermitian, 2>({NAME}, triangle_flag(uplo), transpose_flag(trans), *n, *k,             \
                                 value_of<T>(alpha), a, *lda, b, *ldb, value_of<Beta>(beta), c, *ldc);   \
  }                                                                                                      \
  GEMMLAB_CBLAS_RANK_2K(name, Data, Scalar, BetaScalar) {                                                \
    rank_update<T, Hermitian, 2>({NAME, true, layout}, uplo, trans, n, k, value_of<T>(alpha), a, lda, b, \
                                 ldb, value_of<Beta>(beta), c, ldc);                                     \
  }

#define DEFINE_SYMMETRIC(name, NAME, T, Data, Scalar, Hermitian)                                         \
  GEMMLAB_SYMMETRIC(name, Data) {                                                                        \
    symmetric<T, Hermitian>({NAME}, side_flag(side), triangle_flag(uplo), *m, *n, value_of<T>(alpha), a, \
                            *lda, b, *ldb, value_of<T>(beta), c, *ldc);                                  \
  }                                                                                                      \
  GEMMLAB_CBLAS_SYMMETRIC(name, Data, Scalar) {                                                          \
    symmetric<T, Hermitian>({NAME, true, layout}, side, uplo, m, n, value_of<T>(alpha), a, lda, b, ldb,  \
                            value_of<T>(beta), c, ldc);                                                  \
  }

#define DEFINE_TRIANGULAR(name, NAME, T, Data, Scalar, Operation)                                         \
  GEMMLAB_TRIANGULAR(name, Data) {                                                                        \
    triangular<T, Operation>({NAME}, side_flag(side), triangle_flag(uplo), transpose_flag(transa),        \
                             diagonal_flag(diag), *m, *n, value_of<T>(alpha), a, *lda, b, *ldb);          \
  }                                                                                                       \
  GEMMLAB_CBLAS_TRIANGULAR(name, Data, Scalar) {                                                          \
    triangular<T, Operation>({NAME, true, layout}, side, uplo, transa, diag, m, n, value_of<T>(alpha), a, \
                             lda, b, ldb);                                                                \
  }

#define DEFINE_FOR_ALL(x, X, T, Data, Scalar)                                    \
  DEFINE_GEMMT(x##gemmt, #X "GEMMT", T, Data, Scalar)                            \
  DEFINE_GEMMT(x##gemmtr, #X "GEMMTR", T, Data, Scalar)                          \
  DEFINE_RANK_K(x##syrk, #X "SYRK ", T, Data, T, Data, Scalar, false)            \
  DEFINE_RANK_2K(x##syr2k, #X "SYR2K", T, Data, Scalar, T, Data, Scalar, false)  \
  DEFINE_SYMMETRIC(x##symm, #X "SYMM ", T, Data, Scalar, false)                  \
  DEFINE_TRIANGULAR(x##trmm, #X "TRMM ", T, Data, Scalar, Triangular::kMultiply) \
  DEFINE_TRIANGULAR(x##trsm, #X "TRSM ", T, Data, Scalar, Triangular::kSolve)

#define DEFINE_HERMITIAN(x, X, T, Data, Scalar)                                          \
  DEFINE_RANK_K(x##herk, #X "HERK ", T, Data, Real<T>, Real<T>, Real<T>, true)           \
  DEFINE_RANK_2K(x##her2k, #X "HER2K", T, Data, Scalar, Real<T>, Real<T>, Real<T>, true) \
  DEFINE_SYMMETRIC(x##hemm, #X "HEMM ", T, Data, Scalar, true)
// NOLINTEND(bugprone-macro-parentheses)

#define ENTRY_POINTS GEMMLAB_FOR_ALL_LETTERS(DEFINE_FOR_ALL) GEMMLAB_FOR_COMPLEX_LETTERS(DEFINE_HERMITIAN)
ENTRY_POINTS
#include "other_names.h"
