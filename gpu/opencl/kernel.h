// The one header an OpenCL rung needs. It is OpenCL C. A rung defines two functions:
//
//   kernel void gemm(real alpha, global const real* a, const Layout A, global const real* b, const Layout B,
//                    real beta, global real* c, const Layout C)
//     C = alpha A B + beta C. k may be 0. When beta is 0, C may hold NaN, so it must not be read.
//
//   Grid grid(Layout C)
//     The work-groups to launch it with.
//
// `real` is double, or float with --precision s and on a device with no doubles. Keep the layouts const: PoCL
// lets a group's work-items share them, so that each would see the others' changes.
#pragma once

// Where a matrix lies in its buffer: the C++ Matrix, with an offset in place of the pointer.
typedef struct {
  long offset, rows, cols;
  long row_stride;  // elements from (i, j) to (i + 1, j): 1 in a column-major matrix
  long col_stride;  // elements from (i, j) to (i, j + 1): 1 in a row-major matrix
} Layout;

typedef struct {
  long groups_down, groups_across;  // dimensions 0 and 1
  long items_down, items_across;    // in each group
} Grid;

long ceil_div(long length, long size) { return (length + size - 1) / size; }

long at(Layout X, long i, long j) { return X.offset + i * X.row_stride + j * X.col_stride; }

bool has_entry(Layout X, long i, long j) { return i < X.rows && j < X.cols; }

real entry_or_zero(global const real* x, Layout X, long i, long j) {
  return has_entry(X, i, j) ? x[at(X, i, j)] : 0;
}

// C(i, j) = value + beta C(i, j), if there is such an entry.
void update(global real* c, Layout C, long i, long j, real value, real beta) {
  if (has_entry(C, i, j)) c[at(C, i, j)] = beta == 0 ? value : value + beta * c[at(C, i, j)];
}
