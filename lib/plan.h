// Every decision about one call, as a pure function of its shape and of the machine.
#pragma once

#include "kernels/table.h"
#include "machine.h"

namespace gemmlab {

struct Shape {
  Index m, n, k;  // all positive
  Index a_row_stride, a_col_stride, b_row_stride, b_col_stride;
};

struct Plan {
  Index mc, nc, kc;  // a block of A is mc x kc, a block of B is kc x nc
  bool pack_a, pack_b;
  int threads;
  Index part_rows, part_cols;  // the piece of C that a thread takes at a time

  // In elements.
  Index packed_a_size() const { return pack_a ? mc * kc : 0; }
  Index packed_b_size() const { return pack_b ? kc * nc : 0; }
};

// kc alone sets the order of the sums, and it depends neither on m and n nor on the number of threads.
Plan make_plan(const Shape& shape, const TileShape& tile, const Caches& caches, int max_threads);

}  // namespace gemmlab
