// The kernel for a CPU device. A work-group is a single work-item, which runs on one core and does what the
// lesson `simd` does. It takes an mc x nc block of C, and packs into local memory, which here is just
// ordinary memory in that core's cache. Each group packs for itself, because a launch just for packing would
// pass over memory twice.

#define MR (VECTORS * LANES)

typedef JOIN(SUM, LANES) vector;
typedef vector __attribute__((aligned(sizeof(sum)))) unaligned;

#ifdef HALF
#define LOAD_VECTOR(address) JOIN(vload_half, LANES)(0, address)
#else
#define LOAD_VECTOR(address) *(global const unaligned*)(address)
#endif

// OpenCL's own prefetch() does nothing in PoCL.
#if defined(__x86_64__) || defined(__aarch64__)
#define PREFETCH(address) __builtin_prefetch((const void*)(size_t)(address), 0, 2)
#else
#define PREFETCH(address) prefetch((global const uchar*)(address), 1)
#endif
#define LINE (64 / sizeof(STORED))

// Rows `top` onward, `terms` columns from `first`, as panels of MR real rows.
INLINE void pack_a(global const STORED* a, View A, long top, long rows, long first, long terms,
                   local sum* to) {
  const long whole = PARTS == 1 && A.row_stride == 1 ? rows / MR * MR : 0;
  for (long p = 0; p < terms && whole > 0; ++p) {
    global const STORED* column = a + at(A, top, first + p);
    for (long i = 0; i < whole; i += MR) {
      UNROLLED_FOR (int v = 0; v < MR; v += LANES) {
        PREFETCH(column + 4 * A.col_stride + i + v);
        *(local vector*)(to + i * terms + p * MR + v) = LOAD_VECTOR(column + i + v);
      }
    }
  }
  for (long panel = whole; panel < rows; panel += MR / PARTS) {
    const int height = rows - panel < MR / PARTS ? rows - panel : MR / PARTS;
    for (long p = 0; p < terms; ++p) {
      local sum* line = to + (panel * terms * PARTS + p * MR) * PARTS;
      UNROLLED_FOR (int v = 0; v < VECTORS * PARTS; ++v) ((local vector*)line)[v] = 0;
#pragma clang loop vectorize(disable) unroll_count(4)
      for (int i = 0; i < height; ++i) {
        const pair x = entry(a, A, top + panel + i, first + p);
        line[PARTS * i] = x.x;
        if (PARTS == 2) line[2 * i + 1] = x.y, line[MR + 2 * i] = -x.y, line[MR + 2 * i + 1] = x.x;
      }
    }
  }
}

// One panel of B. It keeps the order that B has in memory, so entry (p, j) goes to p `down` + j `across`.
INLINE void pack_b(global const STORED* b, View Bt, long left, long first, long terms, long down, long across,
                   local sum* to) {
  const int width = Bt.rows - left < NR ? Bt.rows - left : NR;
  long done = 0;
  if (Bt.col_stride == 1 && width == NR) {
    vector signs = 1;
    if (PARTS == 2 && Bt.conjugate) signs.odd = -1;
    done = terms * PARTS / LANES * LANES / PARTS;
    for (int j = 0; j < NR; ++j) {
      global const STORED* column = b + at(Bt, left + j, first);
      for (long p = 0; p < done * PARTS; p += LANES)
        *(local vector*)(to + j * across + p) = signs * LOAD_VECTOR(column + p);
    }
  } else if (PARTS == 1 && Bt.row_stride == 1 && across == 1 && width == NR) {
    for (; done < terms; ++done) {
      sum row[NR];
      UNROLLED_FOR (int j = 0; j < NR; ++j) row[j] = LOAD(b + at(Bt, left, first + done), j);
      UNROLLED_FOR (int j = 0; j < NR; ++j) to[done * NR + j] = row[j];
    }
  }
  for (long p = done; p < terms; ++p) {
    UNROLLED_FOR (int j = 0; j < NR; ++j) {
      const pair x = j < width ? entry(b, Bt, left + j, first + p) : (pair)0;
      to[PARTS * p * down + j * across] = x.x;
      if (PARTS == 2) to[(2 * p + 1) * down + j * across] = x.y;
    }
  }
}

// Asks for terms `from` up to `to` of a panel of B.
INLINE void prefetch_b(global const STORED* b, View Bt, long left, long from, long to) {
  for (long p = from; p < to; p += Bt.col_stride == 1 ? LINE / PARTS : 1) {
    if (Bt.col_stride != 1) PREFETCH(b + at(Bt, left + NR - 1, p));
    for (int j = 0; j < NR && Bt.col_stride == 1; ++j) PREFETCH(b + at(Bt, left + j, p));
  }
}

// The first `vectors` of each column of a tile.
INLINE void micro_kernel(int vectors, long terms, local const vector* a, local const sum* b, long down,
                         long across, vector* tile) {
  vector sums[NR * VECTORS];
  UNROLLED_FOR (int v = 0; v < NR * VECTORS; ++v) sums[v] = 0;
#pragma unroll 1
  for (long p = 0; p < terms; ++p, a += VECTORS, b += down) {
    UNROLLED_FOR (int j = 0; j < NR; ++j) {
      UNROLLED_FOR (int v = 0; v < VECTORS; ++v) {
        if (v < vectors) sums[j * VECTORS + v] += a[v] * b[j * across];
      }
    }
  }
  UNROLLED_FOR (int v = 0; v < NR * VECTORS; ++v) tile[v] = sums[v];
}

// A scalar times real entries, or times complex ones whose parts alternate.
INLINE vector scaled_vector(pair scalar, vector x) {
  if (is_complex_one(scalar)) return x;
  vector product = scalar.x * x;
  if (PARTS == 2) product.even -= scalar.y * x.odd, product.odd += scalar.y * x.even;
  return product;
}

// The tile's first entry is C(top, left), and it has `rows` real rows.
INLINE void write_tile(const vector* tile, long top, long left, int rows, pair alpha, pair beta,
                       global STORED* c, View C) {
  int vectors = 0;
#ifndef HALF
  if (C.row_stride == 1) vectors = rows / LANES;
#endif
  for (int j = 0; j < NR && left + j < C.cols; ++j, tile += VECTORS) {
    global unaligned* column = (global unaligned*)(c + at(C, top, left + j));
    UNROLLED_FOR (int v = 0; v < VECTORS; ++v) {
      if (v < vectors)
        column[v] = scaled_vector(alpha, tile[v]) +
                    (beta.x != 0 || beta.y != 0 ? scaled_vector(beta, column[v]) : (vector)0);
    }
#pragma unroll 1
    for (int i = vectors * LANES; i < rows; i += 2) {
      const long row = PARTS * top + i;
      store_rows(c, C, row, left + j, alpha, ((const pair*)tile)[i / 2],
                 scaled_rows_of_c(c, C, row, left + j, beta));
    }
  }
}

// Unless told, LLVM cuts 512-bit vectors in two.
__attribute__((min_vector_width(512))) KERNEL(1)
    multiply(pair alpha, global const STORED* a, const View all_A, global const STORED* b, const View all_Bt,
             pair beta, global STORED* c, const View all_C, long mc, long nc, long kc, local vector* room) {
  const Place place = place_of_group((all_C.rows + mc - 1) / mc, (all_C.cols + nc - 1) / nc);
  const View A = in_batch(all_A, place.product), Bt = in_batch(all_Bt, place.product),
             C = in_batch(all_C, place.product);
  const long top = place.down * mc, rows = min(mc, C.rows - top), panels = (PARTS * rows + MR - 1) / MR;
  const long left = place.across * nc, right = min(left + nc, C.cols);

  // The room holds a block of A and a panel of B. For half precision the block's sums follow, as C would
  // round them.
  const long line = (PARTS * kc / LANES + 1) * LANES;
  const long down = Bt.col_stride == 1 ? 1 : NR, across = Bt.col_stride == 1 ? line : 1;
  local sum *a_block = (local sum*)room, *b_panel = a_block + PARTS * mc * line;

  for (long p = 0; p < A.cols; p += kc) {
    const long terms = min(kc, A.cols - p), share = (terms + panels - 1) / panels;
    local vector* held = (local vector*)(b_panel + NR * line);
    pack_a(a, A, top, rows, p, terms, a_block);
    for (long j = left; j < right; j += NR) {
      pack_b(b, Bt, j, p, terms, down, across, b_panel);
      for (long panel = 0; panel < panels; ++panel, held += NR * VECTORS) {
        const long i = top + panel * (MR / PARTS);
        const int height = min((long)MR, PARTS * rows - panel * MR);
        prefetch_b(b, Bt, j + NR, p + panel * share, p + (panel + 1) * share);
        UNROLLED_FOR (int v = 0; v < NR * VECTORS; ++v)
          PREFETCH(c + at(C, i, j + v / VECTORS) + v % VECTORS * LANES);

        vector tile[NR * VECTORS];
        local const vector* a_panel = room + panel * VECTORS * PARTS * terms;
        // The last panel may be lower. Each call has a constant height, so that its loops unroll.
#define MICRO_KERNEL(vectors) micro_kernel(vectors, PARTS* terms, a_panel, b_panel, down, across, tile)
        height <= LANES                     ? MICRO_KERNEL(1)
        : height <= 2 * LANES&& VECTORS > 2 ? MICRO_KERNEL(2)
                                            : MICRO_KERNEL(VECTORS);
#ifdef HALF
        for (int v = 0; v < NR * VECTORS; ++v) held[v] = p == 0 ? tile[v] : (tile[v] += held[v]);
        if (p + terms == A.cols) write_tile(tile, i, j, height, alpha, beta, c, C);
#else
        write_tile(tile, i, j, height, alpha, p == 0 ? beta : (pair)((sum)1, (sum)0), c, C);
#endif
      }
    }
  }
}
