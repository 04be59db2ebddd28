// The outer two loops become work-items: each computes one entry of C.
// Lesson: docs/opencl.md. Run: make opencl && ./test_gemm opencl/naive
#include "kernel.h"

#define SIDE 16  // tune: 4 8 16 32

kernel void gemm(real alpha, global const real* a, const Layout A, global const real* b, const Layout B,
                 real beta, global real* c, const Layout C) {
  const long i = get_global_id(0), j = get_global_id(1);
  if (!has_entry(C, i, j)) return;
  real sum = 0;
  for (long p = 0; p < A.cols; ++p) sum += a[at(A, i, p)] * b[at(B, p, j)];
  update(c, C, i, j, alpha * sum, beta);
}

// Rounded up, so the last groups may stick out of C.
Grid grid(Layout C) { return (Grid){ceil_div(C.rows, SIDE), ceil_div(C.cols, SIDE), SIDE, SIDE}; }
