/* libgemmlab's CBLAS interface. Include either this or another library's cblas.h: they declare the same
 * names. A complex number is any pair of floats (c) or of doubles (z), and goes by address. */
#pragma once

/* The library defines each routine again with other names and wider integers, by changing these two. */
#define GEMMLAB_NAME(name) name
#define GEMMLAB_INT int

/* NOLINTBEGIN(bugprone-macro-parentheses,modernize-use-using): the arguments are types, and this is C too */
#ifdef __cplusplus /* which could otherwise assume that no invalid value is ever passed */
#define GEMMLAB_ENUM(name, ...) enum name : int { __VA_ARGS__ }
#else
#define GEMMLAB_ENUM(name, ...) typedef enum name { __VA_ARGS__ } name
#endif

GEMMLAB_ENUM(CBLAS_LAYOUT, CblasRowMajor = 101, CblasColMajor);
GEMMLAB_ENUM(CBLAS_TRANSPOSE, CblasNoTrans = 111, CblasTrans, CblasConjTrans, CblasConjNoTrans);
GEMMLAB_ENUM(CBLAS_UPLO, CblasUpper = 121, CblasLower);
GEMMLAB_ENUM(CBLAS_DIAG, CblasNonUnit = 131, CblasUnit);
GEMMLAB_ENUM(CBLAS_SIDE, CblasLeft = 141, CblasRight);
#define CBLAS_ORDER CBLAS_LAYOUT

#define GEMMLAB_CBLAS_GEMM(name, T, Scalar)                                                              \
  void GEMMLAB_NAME(cblas_##name)(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE transa, CBLAS_TRANSPOSE transb,   \
                                  GEMMLAB_INT m, GEMMLAB_INT n, GEMMLAB_INT k, Scalar alpha, const T* a, \
                                  GEMMLAB_INT lda, const T* b, GEMMLAB_INT ldb, Scalar beta, T* c,       \
                                  GEMMLAB_INT ldc)
/* The batch's matrices lie stridea, strideb and stridec elements apart. */
#define GEMMLAB_CBLAS_BATCH(name, T, Scalar)                                                             \
  void GEMMLAB_NAME(cblas_##name)(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE transa, CBLAS_TRANSPOSE transb,   \
                                  GEMMLAB_INT m, GEMMLAB_INT n, GEMMLAB_INT k, Scalar alpha, const T* a, \
                                  GEMMLAB_INT lda, GEMMLAB_INT stridea, const T* b, GEMMLAB_INT ldb,     \
                                  GEMMLAB_INT strideb, Scalar beta, T* c, GEMMLAB_INT ldc,               \
                                  GEMMLAB_INT stridec, GEMMLAB_INT batch)
#define GEMMLAB_CBLAS_GEMMT(name, T, Scalar)                                                             \
  void GEMMLAB_NAME(cblas_##name)(CBLAS_LAYOUT layout, CBLAS_UPLO uplo, CBLAS_TRANSPOSE transa,          \
                                  CBLAS_TRANSPOSE transb, GEMMLAB_INT n, GEMMLAB_INT k, Scalar alpha,    \
                                  const T* a, GEMMLAB_INT lda, const T* b, GEMMLAB_INT ldb, Scalar beta, \
                                  T* c, GEMMLAB_INT ldc)
#define GEMMLAB_CBLAS_RANK_K(name, T, Scalar)                                                              \
  void GEMMLAB_NAME(cblas_##name)(CBLAS_LAYOUT layout, CBLAS_UPLO uplo, CBLAS_TRANSPOSE trans,             \
                                  GEMMLAB_INT n, GEMMLAB_INT k, Scalar alpha, const T* a, GEMMLAB_INT lda, \
                                  Scalar beta, T* c, GEMMLAB_INT ldc)
#define GEMMLAB_CBLAS_RANK_2K(name, T, Scalar, Beta)                                                       \
  void GEMMLAB_NAME(cblas_##name)(CBLAS_LAYOUT layout, CBLAS_UPLO uplo, CBLAS_TRANSPOSE trans,             \
                                  GEMMLAB_INT n, GEMMLAB_INT k, Scalar alpha, const T* a, GEMMLAB_INT lda, \
                                  const T* b, GEMMLAB_INT ldb, Beta beta, T* c, GEMMLAB_INT ldc)
#define GEMMLAB_CBLAS_SYMMETRIC(name, T, Scalar)                                                        \
  void GEMMLAB_NAME(cblas_##name)(CBLAS_LAYOUT layout, CBLAS_SIDE side, CBLAS_UPLO uplo, GEMMLAB_INT m, \
                                  GEMMLAB_INT n, Scalar alpha, const T* a, GEMMLAB_INT lda, const T* b, \
                                  GEMMLAB_INT ldb, Scalar beta, T* c, GEMMLAB_INT ldc)
#define GEMMLAB_CBLAS_TRIANGULAR(name, T, Scalar)                                                        \
  void GEMMLAB_NAME(cblas_##name)(CBLAS_LAYOUT layout, CBLAS_SIDE side, CBLAS_UPLO uplo,                 \
                                  CBLAS_TRANSPOSE transa, CBLAS_DIAG diag, GEMMLAB_INT m, GEMMLAB_INT n, \
                                  Scalar alpha, const T* a, GEMMLAB_INT lda, T* b, GEMMLAB_INT ldb)

#define GEMMLAB_DECLARE(x, T, Scalar)                    \
  GEMMLAB_CBLAS_GEMM(x##gemm, T, Scalar);                \
  GEMMLAB_CBLAS_BATCH(x##gemm_batch_strided, T, Scalar); \
  GEMMLAB_CBLAS_GEMMT(x##gemmt, T, Scalar);              \
  GEMMLAB_CBLAS_GEMMT(x##gemmtr, T, Scalar);             \
  GEMMLAB_CBLAS_RANK_K(x##syrk, T, Scalar);              \
  GEMMLAB_CBLAS_RANK_2K(x##syr2k, T, Scalar, Scalar);    \
  GEMMLAB_CBLAS_SYMMETRIC(x##symm, T, Scalar);           \
  GEMMLAB_CBLAS_TRIANGULAR(x##trmm, T, Scalar);          \
  GEMMLAB_CBLAS_TRIANGULAR(x##trsm, T, Scalar)
#define GEMMLAB_DECLARE_HERMITIAN(x, Real)                  \
  GEMMLAB_CBLAS_RANK_K(x##herk, void, Real);                \
  GEMMLAB_CBLAS_RANK_2K(x##her2k, void, const void*, Real); \
  GEMMLAB_CBLAS_SYMMETRIC(x##hemm, void, const void*)
/* NOLINTEND(bugprone-macro-parentheses,modernize-use-using) */

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

GEMMLAB_DECLARE(s, float, float);
GEMMLAB_DECLARE(d, double, double);
GEMMLAB_DECLARE(c, void, const void*);
GEMMLAB_DECLARE(z, void, const void*);
GEMMLAB_DECLARE_HERMITIAN(c, float);
GEMMLAB_DECLARE_HERMITIAN(z, double);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#undef GEMMLAB_DECLARE
#undef GEMMLAB_DECLARE_HERMITIAN
#undef GEMMLAB_ENUM
