// New idea: the peak limits multiplications, so do fewer. Strassen's method needs 7 products of quadrants,
// not 8, and Winograd's inner product hands a third of the rest to the adders. The price is a weaker error
// bound. Lesson: docs/past_the_peak.md. Run: make step3 && ./test_gemm tuned strassen --sizes 2K,4K
#include <gemmlab/gemm.h>
#include <gemmlab/kernel.h>

gemmlab::Method kernel_method() { return gemmlab::Method::kNormwise; }

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  gemmlab::gemm_strassen(alpha, A, B, beta, C, thread_count());
}
