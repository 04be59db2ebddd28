// The packed kernel for any GPU: DOWN x ACROSS work-items, each with ITEM_ROWS x ITEM_COLS sums in registers,
// and two stages of DEPTH terms in local memory. Packing has made each stage contiguous, and left no edges.

#define TILE_ROWS (DOWN * ITEM_ROWS)
#define TILE_COLS (ACROSS * ITEM_COLS)
#define ITEMS (DOWN * ACROSS)

// Everything moves in vectors of LANES sums.
typedef JOIN(SUM, LANES) vector;
typedef union {
  vector whole;
  sum lane[LANES];
} Lanes;

#define A_VECTORS (DEPTH * TILE_ROWS / LANES)
#define B_VECTORS (DEPTH * TILE_COLS / LANES)
#define TURNS(vectors) ((vectors + ITEMS - 1) / ITEMS)
// This item's share of a stage.
#define FOR_SHARE(vectors)                                                         \
  UNROLLED_FOR (int turn = 0, v = item; turn < TURNS(vectors); ++turn, v += ITEMS) \
    if (vectors % ITEMS == 0 || v < vectors)

INLINE long place_in_a(uint i, uint p, long depth) {
  return (i / TILE_ROWS * depth + p) * TILE_ROWS + i % TILE_ROWS;
}
INLINE long place_in_b(uint j, uint p, long depth) {
  return (j / TILE_COLS * depth + p) * TILE_COLS + j % TILE_COLS;
}

KERNEL(ITEMS)
multiply(pair alpha, global const vector* packed, Packed P, pair beta, global STORED* restrict c,
         const View all_C) {
  local vector a_stages[2][A_VECTORS], b_stages[2][B_VECTORS];
  const Place tile = place_of_group(P.rows / TILE_ROWS, P.cols / TILE_COLS);
  const long top = tile.down * TILE_ROWS, left = tile.across * TILE_COLS;
  global const vector* a = packed + (start_of_a(P, tile.product) + top * P.depth) / LANES;
  global const vector* b = packed + (start_of_b(P, tile.product) + left * P.depth) / LANES;
  const uint item = get_local_id(0);
  const uint down = item % DOWN, across = item / DOWN;

  sum sums[ITEM_COLS][ITEM_ROWS] = {{0}};
  FOR_SHARE(A_VECTORS) a_stages[0][v] = a[v];
  FOR_SHARE(B_VECTORS) b_stages[0][v] = b[v];
  for (uint stage = 0, stages = P.depth / DEPTH; stage < stages; ++stage) {
    // The last of these loads land in another panel, or in the slack at the end of the workspace.
    a += A_VECTORS, b += B_VECTORS;
    vector next_a[TURNS(A_VECTORS)], next_b[TURNS(B_VECTORS)];
    FOR_SHARE(A_VECTORS) next_a[turn] = a[v];
    FOR_SHARE(B_VECTORS) next_b[turn] = b[v];
    barrier(CLK_LOCAL_MEM_FENCE);  // this also keeps LLVM from moving the loads down to their first use
    local const vector *a_stage = a_stages[stage % 2], *b_stage = b_stages[stage % 2];
    UNROLLED_FOR (int p = 0; p < DEPTH; ++p) {
      Lanes column[ITEM_ROWS / LANES], row[ITEM_COLS / LANES];
      UNROLLED_FOR (int v = 0; v < ITEM_ROWS / LANES; ++v)
        column[v].whole = a_stage[p * TILE_ROWS / LANES + v * DOWN + down];
      UNROLLED_FOR (int v = 0; v < ITEM_COLS / LANES; ++v)
        row[v].whole = b_stage[p * TILE_COLS / LANES + v * ACROSS + across];
      UNROLLED_FOR (int j = 0; j < ITEM_COLS; ++j) {
        UNROLLED_FOR (int i = 0; i < ITEM_ROWS; ++i)
          sums[j][i] += column[i / LANES].lane[i % LANES] * row[j / LANES].lane[j % LANES];
      }
    }
    FOR_SHARE(A_VECTORS) a_stages[(stage + 1) % 2][v] = next_a[turn];
    FOR_SHARE(B_VECTORS) b_stages[(stage + 1) % 2][v] = next_b[turn];
  }

  const View C = in_batch(all_C, tile.product);
#define ROW_OF(i) (top + ((i) / LANES * DOWN + down) * LANES + (i) % LANES)
#define COL_OF(j) (left + ((j) / LANES * ACROSS + across) * LANES + (j) % LANES)
#define SUMS_OF(i, j) (pair)(sums[j][i], sums[j][(i) + 1])
  WRITE_TILE(ITEM_ROWS, ITEM_COLS)
}
