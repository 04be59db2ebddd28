// For products too small or too thin to be worth packing. A strip is STRIP entries of a row of C. Each gets
// `slices` work-items, which share its terms. ITEMS, the size of a work-group, is a power of two, like
// `slices`.

// Up to four terms, `apart` from one another. All are loaded before any is used, so that the loads wait
// together. A strip that sticks out of C repeats the last column.
INLINE void add_terms(int count, global const STORED* a, View A, global const STORED* b, View Bt, uint i,
                      uint left, long p, uint apart, pair* sums) {
  pair x[4], y[4][STRIP];
  UNROLLED_FOR (int t = 0; t < 4; ++t) {
    if (t >= count) break;
    x[t] = entry(a + PARTS * t * apart * A.col_stride, A, i, p);
    UNROLLED_FOR (uint j = 0; j < STRIP; ++j)
      y[t][j] = entry(b + PARTS * t * apart * Bt.col_stride, Bt, min(left + j, (uint)Bt.rows - 1), p);
  }
  UNROLLED_FOR (int e = 0; e < 4 * STRIP; ++e) {
    const int t = e / STRIP, j = e % STRIP;
    if (t < count && PARTS == 1) sums[j].x += x[t].x * y[t][j].x;
    if (t < count && PARTS == 2) sums[j] += times(x[t], y[t][j]);
  }
}

KERNEL(ITEMS)
multiply(pair alpha, global const STORED* a, const View all_A, global const STORED* b, const View all_Bt,
         pair beta, global STORED* c, const View all_C, uint strips, uint slices) {
  const uint item = get_local_id(0), width = ITEMS / slices, slice = item / width;
  const uint strip = (uint)get_group_id(0) * width + item % width;
  const uint rows = all_C.rows, cols = all_C.cols, across = (cols + STRIP - 1) / STRIP;
  const uint i = strip % rows, left = strip / rows % across * STRIP, product = strip / rows / across;
  const View A = in_batch(all_A, product), Bt = in_batch(all_Bt, product), C = in_batch(all_C, product);

  pair sums[STRIP] = {0};
  const long depth = strip < strips ? A.cols : 0;
  long p = slice;
  for (; p + 3 * slices < depth; p += 4 * slices) add_terms(4, a, A, b, Bt, i, left, p, slices, sums);
#pragma unroll 1
  for (; p < depth; p += slices) add_terms(1, a, A, b, Bt, i, left, p, slices, sums);

#ifdef SLICED
  local pair shares[STRIP][ITEMS];
  for (uint others = ITEMS / 2; others >= width; others /= 2) {
    UNROLLED_FOR (uint j = 0; j < STRIP; ++j) {
      if (item >= others && item < 2 * others) shares[j][item] = sums[j];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED_FOR (uint j = 0; j < STRIP; ++j) {
      if (item < others) sums[j] += shares[j][item + others];
    }
  }
#endif
  if (slice > 0 || strip >= strips) return;
  UNROLLED_FOR (uint j = 0; j < STRIP; ++j)
    sums[j] = scaled(alpha, sums[j]) + scaled_c(c, C, i, left + j, beta);
  UNROLLED_FOR (uint j = 0; j < STRIP; ++j) store(c, C, i, left + j, sums[j]);
}
