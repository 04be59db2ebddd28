// For products too small or too thin to be worth packing. Each entry of C gets `slices` work-items, which
// share its terms. The host defines ITEMS, the size of a work-group, which like `slices` is a power of two.

KERNEL(ITEMS)
multiply(pair alpha, global const STORED* a, const View all_A, global const STORED* b, const View all_Bt,
         pair beta, global STORED* c, const View all_C, uint entries, uint slices) {
  const uint item = get_local_id(0), width = ITEMS / slices, slice = item / width;
  const uint index = (uint)get_group_id(0) * width + item % width, rows = all_C.rows, cols = all_C.cols;
  const uint i = index % rows, j = index / rows % cols, product = index / rows / cols;
  const View A = in_batch(all_A, product), Bt = in_batch(all_Bt, product);

  pair total = 0;
  const long depth = index < entries ? A.cols : 0;
#pragma unroll 4
  for (long p = slice; p < depth; p += slices) total += times(entry(a, A, i, p), entry(b, Bt, j, p));

#ifdef SLICED
  local pair totals[ITEMS];
  for (uint others = ITEMS / 2; others >= width; others /= 2) {
    if (item >= others && item < 2 * others) totals[item] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < others) total += totals[item + others];
  }
#endif
  const View C = in_batch(all_C, product);
  if (slice == 0 && index < entries) store(c, C, i, j, times(alpha, total) + kept(c, C, i, j, beta));
}
