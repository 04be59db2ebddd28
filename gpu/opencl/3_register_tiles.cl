// New idea: each work-item computes EACH x EACH entries, so a number read from local memory is used EACH
// times. Lesson: docs/opencl.md. Run: make opencl && ./test_gemm opencl/local_tiles opencl/register_tiles
#include "kernel.h"

#define SIDE 8    // tune: 8 16
#define EACH 4    // tune: 2 4 8
#define DEPTH 16  // tune: 4 8 16
#define TILE (SIDE * EACH)

kernel void gemm(real alpha, global const real* a, const Layout A, global const real* b, const Layout B,
                 real beta, global real* c, const Layout C) {
  local real a_tile[DEPTH][TILE], b_tile[TILE][DEPTH];
  const long top = get_group_id(0) * TILE, left = get_group_id(1) * TILE;
  const int down = get_local_id(0), across = get_local_id(1);

  // Exercise: fill the tiles together, DEPTH terms at a time, and keep this item's sums in an array.
  real sums[EACH][EACH] = {{0}};
  for (long first = 0; first < A.cols; first += DEPTH) {
    // Neighbouring items take neighbours in a column, so that their loads merge.
    for (int e = across * SIDE + down; e < TILE * DEPTH; e += SIDE * SIDE) {
      a_tile[e / TILE][e % TILE] = entry_or_zero(a, A, top + e % TILE, first + e / TILE);
      b_tile[e / DEPTH][e % DEPTH] = entry_or_zero(b, B, first + e % DEPTH, left + e / DEPTH);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    // The items' entries interleave, so that neighbours read neighbouring words.
#pragma unroll
    for (int p = 0; p < DEPTH; ++p) {
#pragma unroll  // or the sums could not be registers, which have no index
      for (int e = 0; e < EACH * EACH; ++e) {
        const int i = e % EACH, j = e / EACH;
        sums[j][i] += a_tile[p][down + i * SIDE] * b_tile[across + j * SIDE][p];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#pragma unroll
  for (int e = 0; e < EACH * EACH; ++e) {
    const int i = e % EACH, j = e / EACH;
    update(c, C, top + down + i * SIDE, left + across + j * SIDE, alpha * sums[j][i], beta);
  }
}

Grid grid(Layout C) { return (Grid){ceil_div(C.rows, TILE), ceil_div(C.cols, TILE), SIDE, SIDE}; }
