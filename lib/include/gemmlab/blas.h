/* libgemmlab's Fortran BLAS interface, for C and C++. Each routine is as the reference BLAS defines it.
 * A complex number is any pair of floats (c) or of doubles (z). */
#pragma once

/* The library defines each routine again with other names and wider integers, by changing these two. */
#define GEMMLAB_NAME(name) name
#define GEMMLAB_INT int

/* NOLINTBEGIN(bugprone-macro-parentheses): T and Beta are types */
#define GEMMLAB_GEMM(name, T)                                                                           \
  void GEMMLAB_NAME(name##_)(const char* transa, const char* transb, const GEMMLAB_INT* m,              \
                             const GEMMLAB_INT* n, const GEMMLAB_INT* k, const T* alpha, const T* a,    \
                             const GEMMLAB_INT* lda, const T* b, const GEMMLAB_INT* ldb, const T* beta, \
                             T* c, const GEMMLAB_INT* ldc)
#define GEMMLAB_GEMMT(name, T)                                                                               \
  void GEMMLAB_NAME(name##_)(const char* uplo, const char* transa, const char* transb, const GEMMLAB_INT* n, \
                             const GEMMLAB_INT* k, const T* alpha, const T* a, const GEMMLAB_INT* lda,       \
                             const T* b, const GEMMLAB_INT* ldb, const T* beta, T* c,                        \
                             const GEMMLAB_INT* ldc)
#define GEMMLAB_RANK_K(name, T, Scalar)                                                                     \
  void GEMMLAB_NAME(name##_)(const char* uplo, const char* trans, const GEMMLAB_INT* n,                     \
                             const GEMMLAB_INT* k, const Scalar* alpha, const T* a, const GEMMLAB_INT* lda, \
                             const Scalar* beta, T* c, const GEMMLAB_INT* ldc)
#define GEMMLAB_RANK_2K(name, T, Beta)                                                                 \
  void GEMMLAB_NAME(name##_)(const char* uplo, const char* trans, const GEMMLAB_INT* n,                \
                             const GEMMLAB_INT* k, const T* alpha, const T* a, const GEMMLAB_INT* lda, \
                             const T* b, const GEMMLAB_INT* ldb, const Beta* beta, T* c,               \
                             const GEMMLAB_INT* ldc)
#define GEMMLAB_SYMMETRIC(name, T)                                                                           \
  void GEMMLAB_NAME(name##_)(const char* side, const char* uplo, const GEMMLAB_INT* m, const GEMMLAB_INT* n, \
                             const T* alpha, const T* a, const GEMMLAB_INT* lda, const T* b,                 \
                             const GEMMLAB_INT* ldb, const T* beta, T* c, const GEMMLAB_INT* ldc)
#define GEMMLAB_TRIANGULAR(name, T)                                                                    \
  void GEMMLAB_NAME(name##_)(const char* side, const char* uplo, const char* transa, const char* diag, \
                             const GEMMLAB_INT* m, const GEMMLAB_INT* n, const T* alpha, const T* a,   \
                             const GEMMLAB_INT* lda, T* b, const GEMMLAB_INT* ldb)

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

/* The most threads that a call may use, in the whole process. A count below 1 restores the default. */
void gemmlab_set_num_threads(int count);
int gemmlab_get_num_threads(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#undef GEMMLAB_DECLARE
#undef GEMMLAB_DECLARE_HERMITIAN
