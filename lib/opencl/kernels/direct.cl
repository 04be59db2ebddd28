// For products too small or too thin to be worth packing. A strip is STRIP entries of a row of C. Each gets
// `slices` work-items, which share its terms. ITEMS, the size of a work-group, is a power of two, like
// `slices`.

KERNEL(ITEMS)
multiply(pair alpha, global const STORED* a, const View all_A, global const STORED* b, const View all_Bt,
         pair beta, global STORED* c, const View all_C, uint strips, uint slices) {
  const uint item = get_local_id(0), width = ITEMS / slices, slice = item / width;
  const uint strip = (uint)get_group_id(0) * width + item % width;
  const uint rows = all_C.rows, cols = all_C.cols, across = (cols + STRIP - 1) / STRIP;
  const uint i = strip % rows, left = strip / rows % across * STRIP, product = strip / rows / across;
  const View A = in_batch(all_A, product), Bt = in_batch(all_Bt, product), C = in_batch(all_C, product);

  // A strip that sticks out of C repeats the last column.
  pair sums[STRIP] = {0};
  const long depth = strip < strips ? A.cols : 0;
#pragma unroll 4
  for (long p = slice; p < depth; p += slices) {
    const pair x = entry(a, A, i, p);
    UNROLLED_FOR (uint j = 0; j < STRIP; ++j) sums[j] += times(x, entry(b, Bt, min(left + j, cols - 1), p));
  }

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
  UNROLLED_FOR (uint j = 0; j < STRIP; ++j) sums[j] = times(alpha, sums[j]) + kept(c, C, i, left + j, beta);
  UNROLLED_FOR (uint j = 0; j < STRIP; ++j) store(c, C, i, left + j, sums[j]);
}
