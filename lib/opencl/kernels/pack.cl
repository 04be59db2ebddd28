// Packing on a GPU. It follows the kernel that will read the result, whose place_in_a and place_in_b say
// where each entry goes. A work-group copies PATCH x PATCH entries.

// Entry (i, p) of the real A of common.cl, or of its B transposed. Outside the matrix it is 0.
INLINE sum real_entry(global const STORED* x, View X, bool is_a, long i, long p) {
  const bool doubled = PARTS == 2 && is_a;
  const long row = doubled ? i >> 1 : i, col = PARTS == 2 ? p >> 1 : p;
  if (row >= X.rows || col >= X.cols) return 0;
  const bool imaginary = PARTS == 2 && ((doubled ? i ^ p : p) & 1);
  const sum value = LOAD(x, at(X, row, col) + imaginary);
  return imaginary && (X.conjugate != 0) != (doubled && (p & 1)) ? -value : value;
}

KERNEL(PACK_ITEMS)
pack(global const STORED* restrict a, View A, global const STORED* restrict b, View Bt,
     global sum* restrict packed, Packed P) {
  const uint patches_of_a = (P.rows + PATCH - 1) / PATCH, patches_of_b = (P.cols + PATCH - 1) / PATCH;
  const Place patch = place_of_group(patches_of_a + patches_of_b, (P.depth + PATCH - 1) / PATCH);
  const bool is_a = patch.down < patches_of_a;
  const uint top = (is_a ? patch.down : patch.down - patches_of_a) * PATCH, left = patch.across * PATCH;
  const View X = in_batch(is_a ? A : Bt, patch.product);
  packed += is_a ? start_of_a(P, patch.product) : start_of_b(P, patch.product);

  // Neighbouring items take 8 rows of 4 columns, so that they read whole sectors whichever way X is stored.
  sum values[PATCH * PATCH / PACK_ITEMS];
#define ROW(e) (top + (e) % 8 + (e) / 32 % (PATCH / 8) * 8)
#define TERM(e) (left + (e) / 8 % 4 + (e) / (4 * PATCH) * 4)
  UNROLLED_FOR (uint turn = 0; turn < PATCH * PATCH / PACK_ITEMS; ++turn) {
    const uint e = turn * PACK_ITEMS + get_local_id(0);
    values[turn] = real_entry(is_a ? a : b, X, is_a, ROW(e), TERM(e));
  }
  UNROLLED_FOR (uint turn = 0; turn < PATCH * PATCH / PACK_ITEMS; ++turn) {
    const uint e = turn * PACK_ITEMS + get_local_id(0), i = ROW(e), p = TERM(e);
    if (i >= (is_a ? P.rows : P.cols) || p >= P.depth) continue;
    packed[is_a ? place_in_a(i, p, P.depth) : place_in_b(i, p, P.depth)] = values[turn];
  }
}
