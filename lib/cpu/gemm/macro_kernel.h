// Loops 2 and 1: each panel of B meets every panel of one block of A, which stays in L2.
//
// In step 2 this was two plain loops, and macro_kernel(), at the bottom, is still loop 2. But loop 1, down
// the tiles of one panel, now comes in three forms:
//
//   pack_and_multiply_tiles   for the first panel of B, if the plan packs A. The kernels copy A as they read
//   it multiply_run_of_tiles     one kernel call for many full tiles, which saves time when k is short
//   multiply_single_tiles     one call for each tile: those of a large product, and those that a run leaves
//   over
//
// T is how A is stored, and Sum is what the kernels work in. They differ only in half precision.
#pragma once

#include <algorithm>

#include "fringe.h"
#include "panels.h"
#include "plan.h"
#include "prefetch_schedule.h"
#include "tiling.h"

namespace gemmlab {

// What is the same for all panels of B. Nothing changes it.
template <class T, class Sum>
struct BlockOfA {
  Matrix<const T> A;  // without the fringe
  Sum* packed;        // where its packed copy goes, or null if it is read in place
  const Kernels<Sum>& kernels;
  const KernelArguments<Sum>& arguments;
  PrefetchSchedule schedule;

  Index height_of_tile(Index i) const {
    return next_extent(A.rows - i, kernels.shape.mr, kernels.shape.lanes);
  }
};

// The rows of A that the tile in row i reads. Packed, each column of them takes whole vectors.
template <class T, class Sum>
Matrix<Sum> packed_panel_of_a(const BlockOfA<T, Sum>& block, Index i, Index rows) {
  const Index k = block.A.cols;
  return column_major(block.packed + i * k, rows, k,
                      round_up_to_power_of_two(rows, block.kernels.shape.lanes));
}

template <class T, class Sum>
Matrix<const Sum> panel_of_a(const BlockOfA<T, Sum>& block, Index i, Index rows) {
  if constexpr (!kConverted<T>) {
    if (!block.packed) return column_major(block.A.data + i, rows, block.A.cols, block.A.col_stride);
  }
  return packed_panel_of_a(block, i, rows);
}

template <class T, class Sum>
void pack_and_multiply_tiles(const BlockOfA<T, Sum>& block, const Panel<Sum>& panel, Prefetch what,
                             const InstructionSet& set) {
  KernelArguments<Sum> arguments = block.arguments;
  for (Index i = 0, rows = 0, tile = 0; i < block.A.rows; i += rows, ++tile) {
    rows = block.height_of_tile(i);
    arguments.prefetch = block.schedule.for_one_tile(panel.to_next_b, tile);
    if (what == Prefetch::kNextBAndOwnC)
      prefetch_tile_of_c(panel.c + i, arguments.c_col_stride, rows, panel.cols);

    const TileFamily<Sum>& family = *block.kernels.by_height[rows];
    const Matrix<const T> source = block.A.block(i, 0, rows, block.A.cols);
    const Matrix<Sum> copy = packed_panel_of_a(block, i, rows);
    // Where there is a kernel that packs, the copying hides behind its multiply-adds.
    if constexpr (!kConverted<T>) {
      if (family.packing && source.row_stride == 1 && panel.cols == block.kernels.shape.nr) {
        arguments.a_k_stride = source.col_stride;
        arguments.packed_a = copy.data;
        family.packing(arguments, source.data, panel.b, panel.c + i, rows, 1);
        continue;
      }
    }
    // Otherwise the copy comes first.
    set.copy(source, copy);
    arguments.a_k_stride = copy.col_stride;
    family.of_width(panel.cols)(arguments, copy.data, panel.b, panel.c + i, rows, 1);
  }
}

// The first `tiles` tiles.
template <class T, class Sum>
void multiply_run_of_tiles(const BlockOfA<T, Sum>& block, const Panel<Sum>& panel, Prefetch what,
                           Index tiles) {
  const Index mr = block.kernels.shape.mr;
  const Matrix<const Sum> a = panel_of_a(block, 0, mr);
  KernelArguments<Sum> arguments = block.arguments;
  arguments.a_k_stride = a.col_stride;
  arguments.a_tile_stride = block.packed ? mr * a.cols : mr;
  arguments.b_tile_stride = 0;
  arguments.c_tile_stride = mr;
  arguments.prefetch = block.schedule.for_run_of_tiles(panel.to_next_b);
  block.kernels.full_height(what, panel.cols)(arguments, a.data, panel.b, panel.c, mr, tiles);
}

// The tiles from row `top` down.
template <class T, class Sum>
void multiply_single_tiles(const BlockOfA<T, Sum>& block, const Panel<Sum>& panel, Prefetch what, Index top) {
  const Kernels<Sum>& kernels = block.kernels;
  KernelArguments<Sum> arguments = block.arguments;
  for (Index i = top, rows = 0, tile = 0; i < block.A.rows; i += rows, ++tile) {
    rows = block.height_of_tile(i);
    arguments.prefetch = block.schedule.for_one_tile(panel.to_next_b, tile);
    MicroKernel<Sum> kernel = kernels.by_height[rows]->of_width(panel.cols);
    if (what == Prefetch::kNextBAndOwnC) {
      const bool kernel_can_prefetch_c = rows == kernels.shape.mr && arguments.k >= 2 * panel.cols;
      if (kernel_can_prefetch_c) {
        kernel = kernels.full_height(what, panel.cols);
      } else {
        prefetch_tile_of_c(panel.c + i, arguments.c_col_stride, rows, panel.cols);
      }
    }

    const Matrix<const Sum> a = panel_of_a(block, i, rows);
    arguments.a_k_stride = a.col_stride;
    kernel(arguments, a.data, panel.b, panel.c + i, rows, 1);
  }
}

// C = alpha A B + beta C for one block of each. `b` stands in for the product's B, and `buffer` is for A.
template <class T, class Sum>
void macro_kernel(const Product<T, Sum>& product, const PanelsOfB<Sum>& b, const Plan& plan,
                  const InstructionSet& set, Sum* buffer) {
  const Kernels<Sum>& kernels = set.kernels<T>();
  const Index mr = kernels.shape.mr, nr = kernels.shape.nr;
  const Index m = product.C.rows, n = product.C.cols, k = product.A.cols;
  KernelArguments<Sum> arguments(product);
  arguments.b_k_stride = b.k_stride;
  arguments.b_col_stride = b.col_stride;

  const Index tiled_rows = rows_above_fringe(m, plan, kernels.shape);
  const BlockOfA<T, Sum> block{product.A.block(0, 0, tiled_rows, k), plan.pack_a ? buffer : nullptr, kernels,
                               arguments, PrefetchSchedule(plan, b, ceil_div(tiled_rows, mr), k, nr)};
  const Matrix<const Sum> fringe = with_contiguous_rows(product.A.block(tiled_rows, 0, m - tiled_rows, k), n,
                                                        set, plan.pack_a ? buffer + tiled_rows * k : buffer);
  const Index run = tiles_in_run(plan.prefetch, tiled_rows, mr);

  // Loop 2: NR columns. One panel of B stays in L1.
  for (Index j = 0, cols = 0; j < n; j += cols) {
    const bool packs_a = plan.pack_a && j == 0;
    // A packed B is cut already, and the kernels that pack A have only the full width.
    cols = plan.pack_b || packs_a ? std::min(nr, n - j) : next_extent(n - j, nr, 1);
    const Panel<Sum> panel = b.panel(j, cols, product.C);

    // Loop 1: MR rows. One tile of C stays in registers.
    if (packs_a) {
      pack_and_multiply_tiles(block, panel, plan.prefetch, set);
    } else {
      if (run > 0) multiply_run_of_tiles(block, panel, plan.prefetch, run);
      if (run * mr < tiled_rows) multiply_single_tiles(block, panel, plan.prefetch, run * mr);
    }
    if (fringe.rows > 0) multiply_fringe(kernels, arguments, fringe, panel, tiled_rows);
  }
}

}  // namespace gemmlab
