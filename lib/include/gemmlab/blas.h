/* libgemmlab's Fortran BLAS interface, for C and C++. Each routine is as the reference BLAS defines it.
 * A complex number is any pair of floats (c) or of doubles (z). */
#pragma once

/* NOLINTBEGIN(bugprone-macro-parentheses): T and Beta are types */
#define GEMMLAB_GEMM(name, T)                                                                               \
  void name##_(const char* transa, const char* transb, const int* m, const int* n, const int* k,            \
               const T* alpha, const T* a, const int* lda, const T* b, const int* ldb, const T* beta, T* c, \
               const int* ldc)
#define GEMMLAB_GEMMT(name, T)                                                                              \
  void name##_(const char* uplo, const char* transa, const char* transb, const int* n, const int* k,        \
               const T* alpha, const T* a, const int* lda, const T* b, const int* ldb, const T* beta, T* c, \
               const int* ldc)
#define GEMMLAB_RANK_K(name, T, Scalar)                                                              \
  void name##_(const char* uplo, const char* trans, const int* n, const int* k, const Scalar* alpha, \
               const T* a, const int* lda, const Scalar* beta, T* c, const int* ldc)
#define GEMMLAB_RANK_2K(name, T, Beta)                                                                      \
  void name##_(const char* uplo, const char* trans, const int* n, const int* k, const T* alpha, const T* a, \
               const int* lda, const T* b, const int* ldb, const Beta* beta, T* c, const int* ldc)
#define GEMMLAB_SYMMETRIC(name, T)                                                                         \
  void name##_(const char* side, const char* uplo, const int* m, const int* n, const T* alpha, const T* a, \
               const int* lda, const T* b, const int* ldb, const T* beta, T* c, const int* ldc)
#define GEMMLAB_TRIANGULAR(name, T)                                                                    \
  void name##_(const char* side, const char* uplo, const char* transa, const char* diag, const int* m, \
               const int* n, const T* alpha, const T* a, const int* lda, T* b, const int* ldb)

#define GEMMLAB_DECLARE(x, T)      \
  GEMMLAB_GEMM(x##gemm, T);        \
  GEMMLAB_GEMMT(x##gemmt, T);      \
  GEMMLAB_GEMMT(x##gemmtr, T);     \
  GEMMLAB_RANK_K(x##syrk, T, T);   \
  GEMMLAB_RANK_2K(x##syr2k, T, T); \
  GEMMLAB_SYMMETRIC(x##symm, T);   \
  GEMMLAB_TRIANGULAR(x##trmm, T);  \
  GEMMLAB_TRIANGULAR(x##trsm, T)
#define GEMMLAB_DECLARE_HERMITIAN(x, Real) \
  GEMMLAB_RANK_K(x##herk, void, Real);     \
  GEMMLAB_RANK_2K(x##her2k, void, Real);   \
  GEMMLAB_SYMMETRIC(x##hemm, void)
/* NOLINTEND(bugprone-macro-parentheses) */

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

GEMMLAB_DECLARE(s, float);
GEMMLAB_DECLARE(d, double);
GEMMLAB_DECLARE(c, void);
GEMMLAB_DECLARE(z, void);
GEMMLAB_DECLARE_HERMITIAN(c, float);
GEMMLAB_DECLARE_HERMITIAN(z, double);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#undef GEMMLAB_DECLARE
#undef GEMMLAB_DECLARE_HERMITIAN
