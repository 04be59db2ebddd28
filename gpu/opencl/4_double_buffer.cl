// New ideas: move numbers in vectors, and fetch the next tiles while multiplying these.
// Lesson: docs/opencl.md. Run: make opencl && ./test_gemm opencl/register_tiles opencl/double_buffer
#include "kernel.h"

#define SIDE 8   // tune: 8 16
#define DEPTH 8  // tune: 8 16
#define TILE (8 * SIDE)
#define ITEMS (SIDE * SIDE)
#define SHARE (TILE * DEPTH / 4 / ITEMS)  // how many vectors of each tile an item fetches

// Entries (i, j) to (i + 3, j): in one go where they are neighbours, and all inside the matrix.
real4 load_four(global const real* x, Layout X, long i, long j) {
  if (X.row_stride == 1 && has_entry(X, i + 3, j)) return vload4(0, x + at(X, i, j));
  return (real4)(entry_or_zero(x, X, i, j), entry_or_zero(x, X, i + 1, j), entry_or_zero(x, X, i + 2, j),
                 entry_or_zero(x, X, i + 3, j));
}

kernel void gemm(real alpha, global const real* a, const Layout A, global const real* b, const Layout B,
                 real beta, global real* c, const Layout C) {
  local real4 a_tiles[2][SHARE * ITEMS], b_tiles[2][SHARE * ITEMS];  // two stages, column after column
  const long top = get_group_id(0) * TILE, left = get_group_id(1) * TILE;
  const int down = get_local_id(0), across = get_local_id(1), item = across * SIDE + down;

  // Exercise: load the next tiles into registers, multiply one stage, then store into the other.
  real4 sums[16] = {0};  // 8 x 8 entries: two vectors for each column
  int now = 0;
  for (long next = 0; next - DEPTH < A.cols; next += DEPTH, now = 1 - now) {
    real4 next_a[SHARE], next_b[SHARE];
#pragma unroll
    for (int s = 0, e = 4 * item; s < SHARE; ++s, e += 4 * ITEMS) {
      next_a[s] = load_four(a, A, top + e % TILE, next + e / TILE);
      next_b[s] = load_four(b, B, next + e % DEPTH, left + e / DEPTH);
    }
    barrier(CLK_LOCAL_MEM_FENCE);  // this stage is whole, and everyone is done with the other
    if (next > 0) {
      local const real4* a_tile = a_tiles[now] + down;
      local const real* b_tile = (local const real*)b_tiles[now] + across * DEPTH;
#pragma unroll
      for (int e = 0; e < 16 * DEPTH; ++e) {
        const int v = e % 16, p = e / 16;
        sums[v] += a_tile[(2 * p + v % 2) * SIDE] * b_tile[v / 2 * SIDE * DEPTH + p];
      }
    }
#pragma unroll
    for (int s = 0; s < SHARE; ++s) {  // only now must the loads have arrived
      a_tiles[1 - now][s * ITEMS + item] = next_a[s];
      b_tiles[1 - now][s * ITEMS + item] = next_b[s];
    }
  }
#pragma unroll
  for (int v = 0; v < 16; ++v) {
    const long i = top + 4 * (v % 2 * SIDE + down), j = left + v / 2 * SIDE + across;
    const real4 four = alpha * sums[v];
    update(c, C, i, j, four.s0, beta), update(c, C, i + 1, j, four.s1, beta);
    update(c, C, i + 2, j, four.s2, beta), update(c, C, i + 3, j, four.s3, beta);
  }
}

Grid grid(Layout C) { return (Grid){ceil_div(C.rows, TILE), ceil_div(C.cols, TILE), SIDE, SIDE}; }
