// Gives each thread n / threads columns, and nobody the rest.
// Cause: dropped-tile
#include "on_threads.h"
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  const int threads = thread_count();
  const Index width = C.cols / threads;
  on_threads(threads, [&](int thread) {
    plain_gemm(alpha, A, B.block(0, thread * width, B.rows, width), beta,
               C.block(0, thread * width, C.rows, width));
  });
}
