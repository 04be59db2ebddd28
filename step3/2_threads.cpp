// New idea: give each thread its own columns of C. The threads write nothing in common, so they need no lock.
// Lesson: docs/step3.md. Run: make step3 && ./test_gemm simd threads --threads 2 1024 1024 1024
#include <algorithm>
#include <thread>
#include <vector>

#include "simd_kernel.h"
#include "step2/five_loops.h"

// Starting a thread takes as long as about this many multiply-adds, so a share must be larger.
constexpr Index kSmallestShare = 4'000'000;

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  // Exercise: run five_loops on up to thread_count() shares of the columns, each a multiple of NR wide.
  const Index threads = std::clamp<Index>(C.rows * C.cols * A.cols / kSmallestShare, 1, thread_count());
  const Index width = round_up(ceil_div(C.cols, threads), NR);
  const auto compute_share = [=](Index j) {
    five_loops<MR, NR, simd_micro_kernel>(alpha, A, B.block(0, j, B.rows, width), beta,
                                          C.block(0, j, C.rows, width));
  };

  std::vector<std::thread> helpers;
  for (Index j = width; j < C.cols; j += width) helpers.emplace_back(compute_share, j);
  compute_share(0);
  for (std::thread& helper : helpers) helper.join();
}
