// The packed kernel for a CPU device. A work-group is a single work-item, which runs on one core. It takes a
// block of C, and does what step 3 does: cache blocks around a micro-kernel of VECTORS x NR vectors.

#define MR (VECTORS * LANES)

typedef JOIN(SUM, LANES) vector;
typedef vector __attribute__((aligned(sizeof(sum)))) unaligned;

// Unless told, LLVM cuts 512-bit vectors in two.
#define WIDE __attribute__((min_vector_width(512)))

INLINE void pack_panel(global const STORED* x, View X, bool is_a, int height, long top, long first, long last,
                       global sum* panel) {
  const bool plain = PARTS == 1 && top + height <= X.rows;
  if (plain && X.row_stride == 1) {
    for (long p = first; p < last; ++p) {
      global const STORED* column = x + at(X, top, p);
      sum values[MR > NR ? MR : NR];
      UNROLLED_FOR (int i = 0; i < height; ++i) values[i] = LOAD(column, i);
      UNROLLED_FOR (int i = 0; i < height; ++i) panel[p * height + i] = values[i];
    }
  } else if (plain) {
    for (long p = first; p < last; ++p) {
      UNROLLED_FOR (int i = 0; i < height; ++i) panel[p * height + i] = LOAD(x, at(X, top + i, p));
    }
  } else {
    for (long p = first; p < last; ++p) {
#pragma unroll 2
      for (int i = 0; i < height; ++i) panel[p * height + i] = real_entry(x, X, is_a, top + i, p);
    }
  }
}

// A work-item copies PATCH steps of one panel.
WIDE KERNEL(1) pack(global const STORED* restrict a, View A, global const STORED* restrict b, View Bt,
                    global sum* restrict packed, Packed P) {
  const uint panels_of_a = P.rows / MR;
  const Place patch = place_of_group(panels_of_a + P.cols / NR, (P.depth + PATCH - 1) / PATCH);
  const long first = patch.across * (long)PATCH, last = min(first + PATCH, P.depth);
  if (patch.down < panels_of_a) {
    const long top = patch.down * MR;
    pack_panel(a, in_batch(A, patch.product), true, MR, top, first, last,
               packed + start_of_a(P, patch.product) + top * P.depth);
  } else {
    const long left = (patch.down - panels_of_a) * NR;
    pack_panel(b, in_batch(Bt, patch.product), false, NR, left, first, last,
               packed + start_of_b(P, patch.product) + left * P.depth);
  }
}

INLINE void micro_kernel(long steps, global const unaligned* a, global const sum* b, bool afresh,
                         local vector* tile) {
  vector sums[NR * VECTORS];
  UNROLLED_FOR (int v = 0; v < NR * VECTORS; ++v) sums[v] = 0;
#pragma unroll 2
  for (long p = 0; p < steps; ++p, a += VECTORS, b += NR) {
    UNROLLED_FOR (int j = 0; j < NR; ++j) {
      UNROLLED_FOR (int v = 0; v < VECTORS; ++v) sums[j * VECTORS + v] += a[v] * b[j];
    }
  }
  if (!afresh) {
    UNROLLED_FOR (int v = 0; v < NR * VECTORS; ++v) sums[v] += tile[v];
  }
  UNROLLED_FOR (int v = 0; v < NR * VECTORS; ++v) tile[v] = sums[v];
}

INLINE void write_tile(local const vector* tile, long top, long left, pair alpha, pair beta, global STORED* c,
                       View C) {
#if PARTS == 1 && !defined(HALF)
  if (C.row_stride == 1 && top + MR <= C.rows && left + NR <= C.cols) {
    for (int j = 0; j < NR; ++j, tile += VECTORS) {
      global unaligned* column = (global unaligned*)(c + at(C, top, left + j));
      UNROLLED_FOR (int v = 0; v < VECTORS; ++v)
        column[v] = beta.x == 0 ? alpha.x * tile[v] : alpha.x * tile[v] + beta.x * column[v];
    }
    return;
  }
#endif
  local const sum* sums = (local const sum*)tile;
  for (int j = 0; j < NR && left + j < C.cols; ++j, sums += MR) {
#pragma unroll 1
    for (int i = 0; i < MR; i += 2)
      store_rows(c, C, top + i, left + j, alpha, (pair)(sums[i], sums[i + 1]),
                 kept_rows(c, C, top + i, left + j, beta));
  }
}

// `block` holds the mc x nc sums between blocks of k, tile after tile, so that C is rounded and written once.
WIDE KERNEL(1)
    multiply(pair alpha, global const sum* restrict packed, Packed P, pair beta, global STORED* restrict c,
             const View all_C, long mc, long nc, long kc, local vector* block) {
  const Place place = place_of_group((P.rows + mc - 1) / mc, (P.cols + nc - 1) / nc);
  const long top = place.down * mc, bottom = min(top + mc, P.rows);
  const long left = place.across * nc, right = min(left + nc, P.cols);
  global const sum *a = packed + start_of_a(P, place.product), *b = packed + start_of_b(P, place.product);
  const View C = in_batch(all_C, place.product);
  for (long p = 0; p < P.depth; p += kc) {
    const long steps = min(kc, P.depth - p);
    local vector* tile = block;
    for (long j = left; j < right; j += NR) {
      for (long i = top; i < bottom; i += MR, tile += NR * VECTORS) {
        micro_kernel(steps, (global const unaligned*)(a + i * P.depth + p * MR), b + j * P.depth + p * NR,
                     p == 0, tile);
        if (p + steps == P.depth) write_tile(tile, i, j, alpha, beta, c, C);
      }
    }
  }
}
