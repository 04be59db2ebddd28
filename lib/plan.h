// Every decision about one call, as a pure function of its shape and of the machine.
#pragma once

#include "kernels/table.h"
#include "machine.h"

namespace gemmlab {

struct Shape {
  Index m, n, k;  // all positive
  Index a_row_stride, a_col_stride, b_row_stride, b_col_stride;
  bool a_aligned;  // whether every column of A starts on a vector's boundary
};

struct Plan {
  Index mc, nc, kc;  // a block of A is mc x kc, a block of B is kc x nc
  bool pack_a, pack_b, prefetch_c;
  Index spare_rows;  // the last rows of C, fewer than a vector, that go to the row kernel
  int threads;
  Index part_rows, part_cols;  // the piece of C that a thread takes at a time

  // In elements.
  Index packed_a_size() const { return (pack_a ? mc : spare_rows) * kc; }
  Index packed_b_size() const { return pack_b ? kc * nc : 0; }
};

// kc and spare_rows set the order of the sums. Neither depends on the number of threads.
Plan make_plan(const Shape& shape, const TileShape& tile, const Caches& caches, int max_threads);

}  // namespace gemmlab
