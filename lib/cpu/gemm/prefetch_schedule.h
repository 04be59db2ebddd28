// What the five loops prefetch, and when. None of it changes a result, so skip it on a first reading.
//
// The plan says what the tiles prefetch (kernels/prefetch.h). This file says where: it aims each kernel call.
// The usual target is the next panel of B. The tiles that read one panel each take a portion of the next, so
// that all of it has arrived when they are done.
#pragma once

#include <algorithm>

#include "lib/cpu/base/fitted.h"
#include "panels.h"
#include "plan.h"

namespace gemmlab {

// For one block of A, which is `tiles` high and k long.
class PrefetchSchedule {
 public:
  template <class T>
  PrefetchSchedule(const Plan& plan, const PanelsOfB<T>& b, Index tiles, Index k, Index nr)
      : what_(plan.prefetch), rows_below_(plan.prefetch_rows), last_portion_(nr - 1) {
    const bool is_one_run =
        b.k_stride == 1 && b.col_stride >= k && b.col_stride <= fitted::kGaplessStridePerLength.of(k);
    if (is_one_run && tiles < nr) {
      // There are fewer tiles than columns, so each strides through several columns.
      stride_ = ceil_div(nr, std::max<Index>(tiles, 1));
      portion_ = stride_ * k;
    } else {
      // Each tile takes one column.
      stride_ = b.k_stride != 0 ? b.k_stride : 1;
      portion_ = b.col_stride;
    }
  }

  Prefetch what() const { return what_; }
  bool wants_own_c() const { return what_ == Prefetch::kNextBAndOwnC; }

  // How many full tiles at the top of `rows` are done by one kernel call, and so share one target.
  Index tiles_in_run(Index rows, Index mr) const {
    if (wants_own_c() || rows < mr) return 0;  // in a large product, each tile needs its own portion of B
    // If the tiles do not come out even, the last two share evenly, as they do when A is packed. But a
    // streamed A is not packed, and only tiles in the run prefetch it, so that run is as long as possible.
    const bool leaves_one_to_share = rows % mr != 0 && what_ != Prefetch::kAAndCBelow;
    const Index tiles = rows / mr - (leaves_one_to_share ? 1 : 0);
    const Index fewest = what_ == Prefetch::kNextB ? 2 : 1;
    return tiles >= fewest ? tiles : 0;
  }

  template <class T>
  PrefetchTarget for_run_of_tiles(const Panel<T>& panel) const {
    return {what_ == Prefetch::kNextB ? panel.to_next_b : rows_below_, stride_};
  }

  // `tile` counts from the first that is not in the run.
  template <class T>
  PrefetchTarget for_single_tile(const Panel<T>& panel, Index tile) const {
    return {panel.to_next_b + std::min(tile, last_portion_) * portion_, stride_};
  }

 private:
  Prefetch what_;
  Index rows_below_, last_portion_;
  Index portion_, stride_;  // elements of B from one tile's portion to the next, and from step to step
};

// The whole tile that starts in row `top`, at once, as in step3/simd_kernel.h.
template <class T>
[[gnu::always_inline]] inline void prefetch_tile_of_c(const Panel<T>& panel, Index top, Index rows) {
  for (Index j = 0; j < panel.cols; ++j) {
    const T* const column = panel.c + top + j * panel.c_col_stride;
    for (Index i = 0; i < rows; i += kPerCacheLine<T>) prefetch(column, i);
    prefetch(column, rows - 1);
  }
}

}  // namespace gemmlab
