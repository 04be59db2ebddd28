// Every thread gets the first columns of B.
// Cause: wrong-index
#include "on_threads.h"
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  const Index width = ceil_div(C.cols, thread_count());
  on_threads(thread_count(), [&](int thread) {
    if (thread * width >= C.cols) return;
    const Out share = C.block(0, thread * width, C.rows, width);
    plain_gemm(alpha, A, B.block(0, 0, B.rows, share.cols), beta, share);
  });
}
