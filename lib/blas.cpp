// The Fortran interface: check the arguments as the reference BLAS does, and turn them into views.
#include <gemmlab/blas.h>

#include <algorithm>
#include <cstddef>
#include <cstdio>

#include "multiply.h"

// Left undefined, so that the program's own handler (numpy's, R's, LAPACK's) is the one that is called.
extern "C" [[gnu::weak, gnu::visibility("default")]] void xerbla_(const char* name, const int* position,
                                                                  std::size_t name_length);

namespace gemmlab {
namespace {

constexpr std::size_t kNameLength = 6;

bool is_plain(char trans) { return trans == 'N' || trans == 'n'; }
bool is_transposed(char trans) { return trans == 'T' || trans == 't' || trans == 'C' || trans == 'c'; }

// The position of the first invalid argument, or 0.
int first_fault(char transa, char transb, int m, int n, int k, int lda, int ldb, int ldc) {
  if (!is_plain(transa) && !is_transposed(transa)) return 1;
  if (!is_plain(transb) && !is_transposed(transb)) return 2;
  if (m < 0) return 3;
  if (n < 0) return 4;
  if (k < 0) return 5;
  if (lda < std::max(1, is_plain(transa) ? m : k)) return 8;
  if (ldb < std::max(1, is_plain(transb) ? k : n)) return 10;
  if (ldc < std::max(1, m)) return 13;
  return 0;
}

void report(const char* name, int position) {
  if (xerbla_) {
    xerbla_(name, &position, kNameLength);
  } else {
    std::fprintf(stderr, "gemmlab: on entry to %s parameter number %d had an illegal value\n", name,
                 position);
  }
}

template <class T>
Matrix<const T> operand(char trans, const T* data, int rows, int cols, int ld) {
  return is_plain(trans) ? column_major(data, rows, cols, ld) : row_major(data, rows, cols, ld);
}

template <class T>
void fortran_gemm(const char* name, char transa, char transb, int m, int n, int k, T alpha, const T* a,
                  int lda, const T* b, int ldb, T beta, T* c, int ldc) {
  if (const int position = first_fault(transa, transb, m, n, k, lda, ldb, ldc)) return report(name, position);
  multiply<T>(
      {alpha, operand(transa, a, m, k, lda), operand(transb, b, k, n, ldb), beta, column_major(c, m, n, ldc)},
      0);
}

}  // namespace
}  // namespace gemmlab

void dgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k,
            const double* alpha, const double* a, const int* lda, const double* b, const int* ldb,
            const double* beta, double* c, const int* ldc) {
  gemmlab::fortran_gemm("DGEMM ", *transa, *transb, *m, *n, *k, *alpha, a, *lda, b, *ldb, *beta, c, *ldc);
}
