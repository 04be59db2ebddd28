// GEMM through the Fortran and C interfaces. This is where dgemm_ begins.
//
// The macro at the bottom defines each entry point, for each of the letters s, d, c and z. All of them call
// gemm(), which checks the arguments and turns them into views. From there on, a layout or a transpose is
// only a pair of strides.
#include <gemmlab/blas.h>

#include "arguments.h"
#include "lib/cpu/gemm/multiply.h"

namespace gemmlab::blas {
namespace {

// The BLAS reports a bad argument by its position in the call: transa is 1, transb 2, m 3, n 4, k 5, lda 8,
// ldb 10 and ldc 13. Each check is {condition, position, position in a row-major call if that differs}.
// A batch has more arguments, so there ldb is 11, ldc is 15 and the count is 17.
template <class T>
[[gnu::always_inline]] inline void gemm(Caller caller, int transa, int transb, Index m, Index n, Index k,
                                        T alpha, const void* a, Index lda, const void* b, Index ldb, T beta,
                                        void* c, Index ldc, const Batch* batch = nullptr) {
  const Stored<const T> A(caller, transa, a, m, k, lda), B(caller, transb, b, k, n, ldb);
  const Stored<T> C(caller, CblasNoTrans, c, m, n, ldc);
  const int ldb_at = batch ? 11 : 10, ldc_at = batch ? 15 : 13;
  if (!caller.accepts({{is_transpose_flag(transa), 1, 2},
                       {is_transpose_flag(transb), 2, 1},
                       {m >= 0, 3, 4},
                       {n >= 0, 4, 3},
                       {k >= 0, 5},
                       {A.fits, 8, ldb_at},
                       {B.fits, ldb_at, 8},
                       {C.fits, ldc_at},
                       {!batch || batch->count >= 0, 17}})) {
    return;
  }
  const Product<T> product{alpha, A.view, B.view, beta, C.view, conjugates(transa), conjugates(transb)};
  if (batch) return multiply_batch(product, *batch);
  multiply_inline(product);
}

// The same. But each usual pair of flags gets its own inlined copy of gemm(), in which the compiler knows
// that half the strides are 1.
template <class... Rest>
[[gnu::always_inline]] inline void specialised_gemm(Caller caller, int transa, int transb, Rest... rest) {
  constexpr int kN = CblasNoTrans, kT = CblasTrans;
  if (transa == kN && transb == kN) return gemm(caller, kN, kN, rest...);
  if (transa == kN && transb == kT) return gemm(caller, kN, kT, rest...);
  if (transa == kT && transb == kN) return gemm(caller, kT, kN, rest...);
  if (transa == kT && transb == kT) return gemm(caller, kT, kT, rest...);
  gemm(caller, transa, transb, rest...);
}

// One more copy serves all of other_names.h, whose callers would not notice a few nanoseconds.
template <class T>
[[gnu::noinline]] void shared_gemm(Caller caller, int transa, int transb, Index m, Index n, Index k, T alpha,
                                   const void* a, Index lda, const void* b, Index ldb, T beta, void* c,
                                   Index ldc) {
  gemm(caller, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

// And one serves every batch.
template <class... Arguments>
[[gnu::noinline]] void batched_gemm(const Batch& batch, Caller caller, Arguments... arguments) {
  gemm(caller, arguments..., &batch);
}

}  // namespace
}  // namespace gemmlab::blas

using namespace gemmlab::blas;

// For x = d, the three definitions below are dgemm_, cblas_dgemm and cblas_dgemm_batch_strided. Their
// parameter lists are macros in gemmlab/blas.h and cblas.h. The first expands to
//     void dgemm_(const char* transa, const char* transb, const int* m, ..., double* c, const int* ldc)
#define PLAIN_GEMM specialised_gemm
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define DEFINE_GEMM(x, X, T, Data, Scalar)                                                                   \
  [[gnu::flatten]] GEMMLAB_GEMM(x##gemm, Data) {                                                             \
    PLAIN_GEMM({#X "GEMM "}, transpose_flag(transa), transpose_flag(transb), *m, *n, *k, value_of<T>(alpha), \
               a, *lda, b, *ldb, value_of<T>(beta), c, *ldc);                                                \
  }                                                                                                          \
  [[gnu::flatten]] GEMMLAB_CBLAS_GEMM(x##gemm, Data, Scalar) {                                               \
    PLAIN_GEMM({#X "GEMM ", true, layout}, transa, transb, m, n, k, value_of<T>(alpha), a, lda, b, ldb,      \
               value_of<T>(beta), c, ldc);                                                                   \
  }                                                                                                          \
  GEMMLAB_CBLAS_BATCH(x##gemm_batch_strided, Data, Scalar) {                                                 \
    const gemmlab::Batch strides{batch, stridea, strideb, stridec};                                          \
    batched_gemm(strides, {#X "GEMM_BATCH_STRIDED", true, layout}, transa, transb, m, n, k,                  \
                 value_of<T>(alpha), a, lda, b, ldb, value_of<T>(beta), c, ldc);                             \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define ENTRY_POINTS GEMMLAB_FOR_ALL_LETTERS(DEFINE_GEMM)
ENTRY_POINTS

#undef PLAIN_GEMM
#define PLAIN_GEMM shared_gemm
#include "other_names.h"
