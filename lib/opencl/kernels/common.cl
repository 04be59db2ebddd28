// What every kernel of the library starts with: how numbers are stored, and how C is updated.
// The host defines STORED (half, float or double), SUM (float or double) and PARTS (2 if complex).
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED_FOR _Pragma("unroll") for
#define KERNEL(items) kernel __attribute__((reqd_work_group_size(items, 1, 1))) void

typedef SUM sum;
typedef JOIN(SUM, 2) pair;

// A batch of matrices. B comes transposed, so that one piece of code reads both operands.
// No kernel may change a View that is its argument: PoCL lets work-items share those.
typedef struct {
  long offset, rows, cols, row_stride, col_stride, batch_stride, conjugate;
} View;

// Every device can load and store halves, even one that cannot compute with them.
#ifdef HALF
#define LOAD(x, at) vload_half(at, x)
#define STORE(x, at, value) vstore_half((float)(value), at, x)
#else
#define LOAD(x, at) (x)[at]
#define STORE(x, at, value) (x)[at] = (value)
#endif

INLINE View in_batch(View X, long index) {
  X.offset += index * X.batch_stride;
  return X;
}

INLINE long at(View X, long i, long j) { return PARTS * (X.offset + i * X.row_stride + j * X.col_stride); }

// A number is a pair, whose second part is unused if it is real.
INLINE pair entry(global const STORED* x, View X, long i, long j) {
  const sum imaginary = PARTS == 2 ? LOAD(x, at(X, i, j) + 1) : 0;
  return (pair)((sum)LOAD(x, at(X, i, j)), X.conjugate ? -imaginary : imaginary);
}

INLINE pair times(pair x, pair y) {
  return PARTS == 2 ? (pair)(x.x * y.x - x.y * y.y, x.x * y.y + x.y * y.x) : (pair)(x.x * y.x, (sum)0);
}

// As in the BLAS, a complex alpha or beta of 1 is not multiplied by: its 0 times an infinity would be NaN.
INLINE bool is_complex_one(pair scalar) { return PARTS == 2 && scalar.x == 1 && scalar.y == 0; }

INLINE pair scaled(pair scalar, pair x) {
  if (PARTS == 1) return times(scalar, x);
  const pair crossed = is_complex_one(scalar) ? (pair)0 : x;
  return (pair)(scalar.x * x.x - scalar.y * crossed.y, scalar.x * x.y + scalar.y * crossed.x);
}

// beta C(i, j). An entry outside C counts as 0.
INLINE pair scaled_c(global const STORED* c, View C, long i, long j, pair beta) {
  const bool wanted = (beta.x != 0 || beta.y != 0) && i < C.rows && j < C.cols;
  // Only the load is conditional, so that the loads of several entries can wait for memory together.
  return scaled(beta, wanted ? entry(c, C, i, j) : (pair)0);
}

INLINE void store(global STORED* c, View C, long i, long j, pair value) {
  if (i >= C.rows || j >= C.cols) return;
  STORE(c, at(C, i, j), value.x);
  if (PARTS == 2) STORE(c, at(C, i, j) + 1, value.y);
}

// The packed kernels know only real numbers. A complex product is a real one with twice the rows and terms:
//
//   | re C |   | re A  -im A | | re B |
//   | im C | = | im A   re A | | im B |
//
// These take rows i and i + 1 of that real product, for an even i: one complex entry, or two real ones.
INLINE pair scaled_rows_of_c(global const STORED* c, View C, long i, long j, pair beta) {
  return PARTS == 2 ? scaled_c(c, C, i / 2, j, beta)
                    : (pair)(scaled_c(c, C, i, j, beta).x, scaled_c(c, C, i + 1, j, beta).x);
}

INLINE void store_rows(global STORED* c, View C, long i, long j, pair alpha, pair sums, pair old) {
  const pair value = (PARTS == 2 ? scaled(alpha, sums) : alpha.x * sums) + old;
  store(c, C, i / PARTS, j, value);
  if (PARTS == 1) store(c, C, i + 1, j, value.yx);
}

// A work-group's place among `down` x `across` for each product. Grids have one dimension, because some
// devices allow few groups in the others.
typedef struct {
  uint down, across, product;
} Place;

INLINE Place place_of_group(uint down, uint across) {
  const uint group = get_group_id(0);
  return (Place){group % down, group / down % across, group / down / across};
}
