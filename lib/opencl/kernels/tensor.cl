// The packed kernel for NVIDIA's FP64 tensor cores. A work-group has DOWN x ACROSS warps, each with
// WARP_ROWS x WARP_COLS sums.
//
// OpenCL allows only 48 KB of local memory on these cards, so this kernel uses none, and has no barrier.
// Packing leaves the operands in the order in which the lanes want them. A warp loads its fragments straight
// from global memory, and its neighbours find them in L1. The pipeline is in registers: STAGES stages of
// eight terms each.

#define ROW_TILES (WARP_ROWS / 16)
#define COL_TILES (WARP_COLS / 8)

// One instruction multiplies 16 x 8 by 8 x 8. With g = lane / 4 and t = lane % 4, a lane holds terms t and t
// + 4 of two rows of A and of column g of B, and those rows of columns 2t and 2t + 1 of C. The instruction
// calls the rows g and g + 8. We give it rows 2g and 2g + 1, which are neighbours in memory.
INLINE long place_in_a(uint i, uint p, long depth) {
  return (i / WARP_ROWS * depth + p / 4 * 4) * WARP_ROWS + (i % WARP_ROWS / 2 * 4 + p % 4) * 2 + i % 2;
}
INLINE long place_in_b(uint j, uint p, long depth) {
  return (j / WARP_COLS * depth + p / 8 * 8) * WARP_COLS + (j % WARP_COLS * 4 + p % 4) * 2 + p / 4 % 2;
}

INLINE void multiply_add(double* c, double2 a_first, double2 a_second, double2 b) {
  __asm__ volatile(
#if CAPABILITY >= 90
      "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
#else
      "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%4}, {%8}, {%0,%1};"
      "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2,%3}, {%5}, {%8}, {%2,%3};"
      "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%6}, {%9}, {%0,%1};"
      "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2,%3}, {%7}, {%9}, {%2,%3};"
#endif
      : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
      : "d"(a_first.x), "d"(a_first.y), "d"(a_second.x), "d"(a_second.y), "d"(b.x), "d"(b.y));
}

// A lane's share of eight terms.
typedef struct {
  double2 a[2][ROW_TILES], b[COL_TILES];
} Fragments;

INLINE void load(Fragments* to, global const double2* a, global const double2* b) {
  UNROLLED_FOR (int m = 0; m < 2 * ROW_TILES; ++m) to->a[m / ROW_TILES][m % ROW_TILES] = a[32 * m];
  UNROLLED_FOR (int n = 0; n < COL_TILES; ++n) to->b[n] = b[32 * n];
}

KERNEL(32 * DOWN * ACROSS)
multiply(pair alpha, global const double2* restrict packed, Packed P, pair beta, global STORED* restrict c,
         const View all_C) {
  const Place tile = place_of_group(P.rows / (DOWN * WARP_ROWS), P.cols / (ACROSS * WARP_COLS));
  const uint lane = get_local_id(0) % 32, warp = get_local_id(0) / 32;
  const uint top = (tile.down * DOWN + warp % DOWN) * WARP_ROWS,
             left = (tile.across * ACROSS + warp / DOWN) * WARP_COLS;
  global const double2* a = packed + (start_of_a(P, tile.product) + top * P.depth) / 2 + lane;
  global const double2* b = packed + (start_of_b(P, tile.product) + left * P.depth) / 2 + lane;

  double sums[ROW_TILES][COL_TILES][4] = {{{0}}};
  Fragments stages[STAGES];
  UNROLLED_FOR (int s = 0; s < STAGES; ++s, a += 4 * WARP_ROWS, b += 4 * WARP_COLS) load(&stages[s], a, b);
#pragma unroll 1
  for (uint rounds = P.depth / (8 * STAGES); rounds > 0; --rounds) {
    UNROLLED_FOR (int s = 0; s < STAGES; ++s, a += 4 * WARP_ROWS, b += 4 * WARP_COLS) {
      UNROLLED_FOR (int m = 0; m < ROW_TILES; ++m) {
        UNROLLED_FOR (int n = 0; n < COL_TILES; ++n)
          multiply_add(sums[m][n], stages[s].a[0][m], stages[s].a[1][m], stages[s].b[n]);
      }
      load(&stages[s], a, b);  // in the last round, from the workspace's slack or from another panel
    }
  }

  const View C = in_batch(all_C, tile.product);
#define ROW_OF(i) (top + 8 * (i) + lane / 4 * 2)
#define COL_OF(j) (left + (j) / 2 * 8 + lane % 4 * 2 + (j) % 2)
#define SUMS_OF(i, j) (pair)(sums[(i) / 2][(j) / 2][(j) % 2], sums[(i) / 2][(j) / 2][(j) % 2 + 2])
  WRITE_TILE(2 * ROW_TILES, 2 * COL_TILES)
}
