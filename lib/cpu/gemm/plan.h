// The plan: every decision about one product, made before any work begins.
//
// The rungs fix their block sizes when they are compiled, and always pack. The library decides in each call.
// A plan is a pure function of the shape and the machine, so it can be tested for any machine, and would
// serve for every product of that shape. The loops only follow it.
#pragma once

#include <gemmlab/caches.h>

#include <optional>

#include "partition.h"
#include "shape.h"

namespace gemmlab {

enum class Path {
  kFiveLoops,    // the usual one, as in step 2
  kBufferedC,    // the five loops on copies of blocks of C, which the kernels cannot write as it is
  kSweepAcross,  // k and m are thin: one row of small products
  kSweepDown,    // k and n are thin, and A's rows are contiguous: one column of small products
};

struct Plan {
  Partition partition;
  Path path;
  Prefetch prefetch;  // what the micro-kernels prefetch, except those that pack A
  bool pack_a, pack_b;
  bool from_memory;     // whether a sweep's operands are too large for the caches
  Index mc, nc, kc;     // a block of A is mc x kc, and a block of B is kc x nc
  Index prefetch_rows;  // a tile prefetches A or C this many rows below itself
  Index fringe_rows;    // for fringe.h: none, the few rows below the last whole vector, or all of C
  struct {
    Index rows, cols, col_stride;
  } c_buffer;  // for Path::kBufferedC

  // A thread's buffer holds these three in this order. The sizes are in elements.
  Index c_buffer_size() const { return c_buffer.col_stride * c_buffer.cols; }
  Index packed_a_size() const {
    const Index fringe_row_size = round_up(kc, kPerCacheLine<float>);  // whole cache lines in any precision
    return (pack_a ? mc * kc : 0) + fringe_rows * fringe_row_size;
  }
  Index packed_b_size() const { return pack_b ? kc * nc : 0; }
  Index buffer_size() const { return c_buffer_size() + packed_a_size() + packed_b_size(); }
};

// The bytes of cache that a panel of B, a block of A and a block of B may take. They set KC, MC and NC.
struct CacheBudgets {
  Index panel_of_b, block_of_a, block_of_b;
};

CacheBudgets budgets_for(const Caches& caches);

// kc and fringe_rows set the order of the sums, so neither depends on the number of threads.
// Tuned budgets are held to the same bounds on memory as those that the caches give.
Plan make_plan(const Shape& shape, const TileShape& tile, const Caches& caches, int max_threads,
               const std::optional<CacheBudgets>& tuned = {});

// The same sums in the same order, with a buffer that fits the FallbackBuffer.
Plan with_least_memory(Plan plan, const TileShape& tile);

}  // namespace gemmlab
