// The two inner loops: each panel of B meets every panel of one block of A, which stays in cache.
#pragma once

#include <algorithm>

#include "plan.h"
#include "small.h"

namespace gemmlab {

// A block of B, packed or in place, seen as panels of nr columns.
template <class T>
struct PanelsOfB {
  const T* data;
  Index panel_stride;  // the panel whose first column is j starts at data + j * panel_stride
  Index k_stride, col_stride;
};

// T is how A is stored, and Sum what the kernels work in.
template <class T, class Sum>
class MacroKernel {
 public:
  // `b` stands in for the block's B. `buffer` is for A.
  MacroKernel(const Product<T, Sum>& block, PanelsOfB<Sum> b, const Plan& plan, const InstructionSet& set,
              Sum* buffer)
      : A(block.A),
        C(block.C),
        b_(b),
        plan_(plan),
        set_(set),
        kernels_(set.kernels<T>()),
        shape_(kernels_.shape),
        buffer_(buffer),
        tile_(block),
        // Only the block at the bottom of C can end in part of a vector.
        tiled_rows_(plan.spare_rows >= shape_.lanes ? 0
                    : plan.spare_rows > 0           ? C.rows & -shape_.lanes
                                                    : C.rows) {
    tile_.b_k_stride = b.k_stride;
    tile_.b_col_stride = b.col_stride;
    // A panel with hardly a gap is one run of memory, which the tiles prefetch a piece each. Else each takes
    // a column.
    const Index tiles = std::max<Index>(ceil_div(tiled_rows_, shape_.mr), 1);
    const bool one_run =
        b.k_stride == 1 && b.col_stride >= A.cols && 4 * b.col_stride <= 5 * A.cols && tiles < shape_.nr;
    tile_.ahead_stride = one_run ? ceil_div(shape_.nr, tiles) : b.k_stride != 0 ? b.k_stride : 1;
    share_of_panel_ = one_run ? tile_.ahead_stride * A.cols : b.col_stride;
  }

  void run() {
    const Matrix<const Sum> spare = spare_rows_of_a();
    for (Index j = 0, cols = 0; j < C.cols; j += cols) {
      // If the plan packs A, the first panel of B does so as it goes by, and the others read the copy.
      const bool packing = plan_.pack_a && j == 0;
      cols =
          plan_.pack_b || packing ? std::min(shape_.nr, C.cols - j) : next_extent(C.cols - j, shape_.nr, 1);
      const Panel panel{b_.data + j * b_.panel_stride, j, cols,
                        (j + cols < C.cols ? cols : -j) * b_.panel_stride};
      run_one_by_one(panel, packing || plan_.duty == Duty::kFetchBAndC ? 0 : run_together(panel), packing);
      if (spare.rows > 0) run_spare_rows(panel, spare);
    }
  }

 private:
  struct Panel {
    const Sum* b;
    Index j, cols;
    Index to_next_panel;
  };

  // Sets the tile's stride for the panel of A that starts in row i, and returns its address.
  const Sum* panel_of_a(Index i, Index rows, bool packed) {
    if constexpr (!kConverted<T>) {
      if (!packed) return tile_.a_k_stride = A.col_stride, &A(i, 0);
    }
    tile_.a_k_stride = (rows + shape_.lanes - 1) & -shape_.lanes;
    return buffer_ + i * A.cols;
  }

  // The full tiles, in one call. Returns the rows done.
  Index run_together(const Panel& panel) {
    const Index mr = shape_.mr;
    // If the tiles do not come out even, the last two share evenly, as they did when A was packed.
    // But a tile that streams A prefetches the next, so as many as possible should.
    const Index count = tiled_rows_ / mr - (tiled_rows_ % mr != 0 && plan_.duty != Duty::kFetchAAndC);
    if (count < (plan_.duty == Duty::kFetchB ? 2 : 1)) return 0;
    tile_.a_step = plan_.pack_a ? mr * A.cols : mr;
    tile_.b_step = 0;
    tile_.c_step = mr;
    tile_.ahead = plan_.duty == Duty::kFetchB ? panel.to_next_panel : plan_.rows_ahead;
    kernels_.full_height[int(plan_.duty)][panel.cols - 1](tile_, panel_of_a(0, mr, plan_.pack_a), panel.b,
                                                          &C(0, panel.j), mr, count);
    return count * mr;
  }

  void run_one_by_one(const Panel& panel, Index top, bool packing) {
    for (Index i = top, rows = 0, visit = 0; i < tiled_rows_; i += rows, ++visit) {
      rows = next_extent(tiled_rows_ - i, shape_.mr, shape_.lanes);
      tile_.ahead = panel.to_next_panel + std::min(visit, shape_.nr - 1) * share_of_panel_;
      const TileFamily<Sum>& family = *kernels_.by_height[rows];
      MicroKernel<Sum> kernel = family[panel.cols];
      if (plan_.duty == Duty::kFetchBAndC) {
        if (rows == shape_.mr && !packing && A.cols >= 2 * panel.cols) {
          kernel = kernels_.full_height[int(Duty::kFetchBAndC)][panel.cols - 1];
        } else {
          prefetch_tile(C.block(i, panel.j, rows, panel.cols));
        }
      }

      const bool kernel_packs =
          packing && !kConverted<T> && A.row_stride == 1 && panel.cols == shape_.nr && family.packing;
      const Sum* a = panel_of_a(i, rows, plan_.pack_a && !kernel_packs);
      if (packing) tile_.packed_a = buffer_ + i * A.cols;
      if (packing && !kernel_packs)
        set_.copy(A.block(i, 0, rows, A.cols), column_major(tile_.packed_a, rows, A.cols, tile_.a_k_stride));
      (kernel_packs ? family.packing : kernel)(tile_, a, panel.b, &C(i, panel.j), rows, 1);
    }
  }

  // With contiguous rows. A copy also starts each on a cache line, which pays when many panels read it.
  Matrix<const Sum> spare_rows_of_a() const {
    const Matrix<const T> rows = A.block(tiled_rows_, 0, A.rows - tiled_rows_, A.cols);
    if constexpr (!kConverted<T>) {
      if (rows.rows == 0 || (A.col_stride == 1 && C.cols <= 4 * shape_.nr)) return rows;
    }
    const Matrix<Sum> copy = row_major(buffer_ + (plan_.pack_a ? tiled_rows_ * A.cols : 0), rows.rows, A.cols,
                                       padded_length<Sum>(A.cols));
    set_.copy(rows, copy);
    return copy;
  }

  void run_spare_rows(const Panel& panel, Matrix<const Sum> spare) {
    Sum* const c = &C(tiled_rows_, panel.j);
    if (b_.k_stride != 1) {
      for (Index i = 0; i < spare.rows; ++i)
        kernels_.row_kernel(tile_, &spare(i, 0), panel.b, c + i, panel.cols);
      return;
    }
    tile_.a_k_stride = spare.row_stride;
    for (Index i = 0, rows = 0; i < spare.rows; i += rows) {
      rows = next_extent(spare.rows - i, kMaxDotRows, 1);
      for (Index j = 0, cols = 0; j < panel.cols; j += cols) {
        cols = next_extent(panel.cols - j, kernels_.widest_dots[rows - 1], 1);
        kernels_.dot_kernels[rows - 1][cols - 1](tile_, &spare(i, 0), panel.b + j * b_.col_stride,
                                                 c + i + j * C.col_stride);
      }
    }
  }

  [[gnu::always_inline]] static void prefetch_tile(Matrix<Sum> tile) {
    for (Index j = 0; j < tile.cols; ++j) {
      for (Index i = 0; i < tile.rows; i += kLine<Sum>) prefetch(&tile(0, j), i);
      prefetch(&tile(0, j), tile.rows - 1);
    }
  }

  const Matrix<const T> A;
  const Matrix<Sum> C;
  const PanelsOfB<Sum> b_;
  const Plan& plan_;
  const InstructionSet& set_;
  const Kernels<Sum>& kernels_;
  const TileShape shape_;
  Sum* const buffer_;
  Tile<Sum> tile_;
  const Index tiled_rows_;
  Index share_of_panel_;
};

}  // namespace gemmlab
