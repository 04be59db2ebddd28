// One thread packs A while the others already use it. They get a head start, so it always goes wrong.
// Cause: race
#include <atomic>

#include "on_threads.h"
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  const int threads = thread_count();
  if (threads < 2 || C.cols == 0) return plain_gemm(alpha, A, B, beta, C);
  const Out packed{new double[A.rows * A.cols](), A.rows, A.cols, 1, A.rows};
  std::atomic<Index> next_column = 0, done = 0;
  const Index head_start = 1 + by_chance(C.cols);
  on_threads(threads, [&](int thread) {
    while (thread == 0 && done < head_start) sched_yield();
    for (Index t = 0; thread == 0 && t < A.rows * A.cols; ++t) packed.data[t] = A(t % A.rows, t / A.rows);
    for (Index j = 0; (j = next_column++) < C.cols; ++done, sched_yield())
      plain_gemm(alpha, packed, B.block(0, j, B.rows, 1), beta, C.block(0, j, C.rows, 1));
  });
  delete[] packed.data;
}
