// Its threads all pack their columns of B into one buffer. They take turns, so it always goes wrong.
// Cause: race
#include "on_threads.h"
#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  const int threads = static_cast<int>(smaller(thread_count(), C.cols));
  static double packed[20'000];
  static pthread_barrier_t all_here;
  if (threads < 2) return plain_gemm(alpha, A, B, beta, C);
  pthread_barrier_init(&all_here, nullptr, threads);
  const long first = by_chance(threads);
  on_threads(threads, [&](int thread) {
    for (Index j = thread; j < round_up(C.cols, threads); j += threads) {
      for (int turn = 0; turn < threads; ++turn, pthread_barrier_wait(&all_here)) {
        for (Index p = 0; p < B.rows && j < C.cols && thread == (first + turn) % threads; ++p)
          packed[p] = B(p, j);
      }
      plain_gemm(alpha, A, {packed, B.rows, 1, 1, 1}, beta, C.block(0, j, C.rows, 1));
      pthread_barrier_wait(&all_here);
    }
  });
}
