// A right kernel that uses what OpenCL C has and C++ lacks. It must give the same results in the simulator.
#include "kernel.h"

#define SIDE 8
#define PAIR(x, y) (pair)(x, y)

typedef real2 pair;
typedef struct {
  real alpha, beta;
} Scalars;
__constant int kTerms = 4;

// Its parameters are in local memory, but do not declare any.
real4 four_terms(local const real tile[SIDE][4], __local const real* unused, int row) {
  return (real4)(PAIR(tile[row][0], tile[row][1]), vload2(1, tile[row]));
}

__kernel __attribute__((reqd_work_group_size(SIDE, SIDE, 1))) void gemm(
    real alpha, __global const real* restrict a, const Layout A, __global const real* restrict b,
    const Layout B, real beta, __global real* c, const Layout C) {
  __local real rows[SIDE][4] __attribute__((aligned(32))), cols[SIDE][4];
  local long depth;
  const uint this = get_local_id(0), new = get_local_id(1);
  const long i = get_global_id(0), j = get_global_id(1);
  if (this + new == 0) depth = A.cols;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

 private
  real4 sums = (real4)(0);
  for (long first = 0; first < depth; first += kTerms) {
    if (new < kTerms) rows[this][new] = entry_or_zero(a, A, i, first + new);
    if (this < kTerms) cols[new][this] = entry_or_zero(b, B, first + this, j);
    barrier(CLK_LOCAL_MEM_FENCE);
    local const real* start = rows[0];
    sums = mad(four_terms(rows, start, this).wzyx, four_terms(cols, start, new).s3210, sums);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  sums.lo = sums.even + sums.odd;
  const Scalars scalars = {alpha, beta};
  update(c, C, i, j, scalars.alpha * dot(sums.xy, (pair)1), scalars.beta);
}

Grid grid(Layout C) { return (Grid){ceil_div(C.rows, SIDE), ceil_div(C.cols, SIDE), SIDE, SIDE}; }
