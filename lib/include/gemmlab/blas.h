/* libgemmlab's BLAS interface, for C and C++. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* C = alpha op(A) op(B) + beta C on column-major matrices, as the reference BLAS defines it. */
void dgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k,
            const double* alpha, const double* a, const int* lda, const double* b, const int* ldb,
            const double* beta, double* c, const int* ldc);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
