// New idea: decide at run time. The library in lib/ fits its blocks to this machine's caches, packs only
// what pays, has a kernel for every edge, and keeps its threads between calls.
// Lesson: docs/step3.md. Run: make step3 && ./test_gemm simd tuned --suite course
#include <gemmlab/gemm.h>
#include <gemmlab/kernel.h>

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  gemmlab::gemm(alpha, A, B, beta, C, thread_count());
}
