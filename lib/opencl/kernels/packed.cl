// What the two packed kernels for GPUs share.

// The epilogue, for a work-item's rows x cols sums. The kernel first defines ROW_OF, COL_OF and SUMS_OF.
// Two columns of C are read before any is written, so that the loads wait together.
#define WRITE_TILE(rows, cols)                                                                              \
  UNROLLED_FOR (int j = 0; j < cols; j += 2) {                                                              \
    pair old[rows];                                                                                         \
    UNROLLED_FOR (int e = 0; e < rows; ++e)                                                                 \
      old[e] = scaled_rows_of_c(c, C, ROW_OF(e / 2 * 2), COL_OF(j + e % 2), beta);                          \
    UNROLLED_FOR (int e = 0; e < rows; ++e)                                                                 \
      store_rows(c, C, ROW_OF(e / 2 * 2), COL_OF(j + e % 2), alpha, SUMS_OF(e / 2 * 2, j + e % 2), old[e]); \
  }

// The workspace holds for each product its packed A, then its packed B, both padded with zeros to whole
// tiles.
typedef struct {
  long rows, cols, depth;
} Packed;

INLINE long start_of_a(Packed P, long product) { return product * (P.rows + P.cols) * P.depth; }
INLINE long start_of_b(Packed P, long product) { return start_of_a(P, product) + P.rows * P.depth; }
