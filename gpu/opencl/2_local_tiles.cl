// New idea: the work-group copies a tile of A and one of B into local memory, where each number is used TILE
// times. Lesson: docs/opencl.md. Run: make opencl && ./test_gemm opencl/naive opencl/local_tiles
#include "kernel.h"

#define TILE 16  // tune: 4 8 16 32

kernel void gemm(real alpha, global const real* a, const Layout A, global const real* b, const Layout B,
                 real beta, global real* c, const Layout C) {
  local real a_tile[TILE][TILE], b_tile[TILE][TILE];  // column after column
  const long top = get_group_id(0) * TILE, left = get_group_id(1) * TILE;
  const int i = get_local_id(0), j = get_local_id(1);

  // Exercise: for each TILE terms, every item loads one entry of each tile. Mind the barriers.
  // An item outside C cannot return early: the others need its loads, and all must reach each barrier.
  real sum = 0;
  for (long first = 0; first < A.cols; first += TILE) {
    a_tile[j][i] = entry_or_zero(a, A, top + i, first + j);
    b_tile[j][i] = entry_or_zero(b, B, first + i, left + j);
    barrier(CLK_LOCAL_MEM_FENCE);  // nobody reads the tiles before they are whole
#pragma unroll
    for (int p = 0; p < TILE; ++p) sum += a_tile[p][i] * b_tile[j][p];
    barrier(CLK_LOCAL_MEM_FENCE);  // nobody overwrites them while they are being read
  }
  update(c, C, top + i, left + j, alpha * sum, beta);
}

Grid grid(Layout C) { return (Grid){ceil_div(C.rows, TILE), ceil_div(C.cols, TILE), TILE, TILE}; }
