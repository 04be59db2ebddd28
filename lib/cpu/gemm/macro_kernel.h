// Loops 2 and 1: each panel of B meets every panel of one block of A, which stays in L2.
//
// In step 2 this was two plain loops, and macro_kernel(), at the bottom, is still loop 2. But loop 1, down
// the tiles of one panel, now comes in three forms:
//
//   pack_and_multiply_tiles   packs A on the way. The later panels of B read the copy
//   multiply_run_of_tiles     makes one kernel call for many full tiles, which saves time when k is short
//   multiply_single_tiles     makes one call for each tile. A large product does this for all later panels
//
// All three fill in the same KernelArguments, to save copying it. Each sets the members that differ from tile
// to tile before it calls a kernel, so none depends on what another left there.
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

// What is the same for all panels of B.
template <class T, class Sum>
struct BlockOfA {
  Matrix<const T> A;  // without the fringe
  Sum* packed;        // where its packed copy goes, or null if it is read in place
  const Kernels<Sum>& kernels;
  PrefetchSchedule schedule;

  // These are about the tile that starts in row i.
  Index height(Index i) const { return next_extent(A.rows - i, kernels.shape.mr, kernels.shape.lanes); }

  Matrix<Sum> packed_panel(Index i, Index rows) const {
    const Index whole_vectors = round_up_to_power_of_two(rows, kernels.shape.lanes);
    return column_major(packed + i * A.cols, rows, A.cols, whole_vectors);
  }

  Matrix<const Sum> panel(Index i, Index rows) const {
    if constexpr (!kConverted<T>) {
      if (!packed) return column_major(A.data + i, rows, A.cols, A.col_stride);
    }
    return packed_panel(i, rows);
  }
};

template <class T, class Sum>
void pack_and_multiply_tiles(const BlockOfA<T, Sum>& block, const Panel<Sum>& panel,
                             const InstructionSet& set, KernelArguments<Sum>& arguments) {
  for (Index i = 0, rows = 0, tile = 0; i < block.A.rows; i += rows, ++tile) {
    rows = block.height(i);
    arguments.prefetch = block.schedule.for_single_tile(panel, tile);
    if (block.schedule.wants_own_c()) prefetch_tile_of_c(panel, i, rows);

    const TileFamily<Sum>& family = *block.kernels.by_height[rows];
    const Matrix<const T> source = block.A.block(i, 0, rows, block.A.cols);
    const Matrix<Sum> copy = block.packed_panel(i, rows);
    // Where there is a kernel that packs, the copying hides behind its multiply-adds.
    if constexpr (!kConverted<T>) {
      if (family.pack_and_multiply && source.row_stride == 1 && panel.cols == block.kernels.shape.nr) {
        arguments.a_k_stride = source.col_stride;
        arguments.packed_a = copy.data;
        family.pack_and_multiply(arguments, source.data, panel.b, panel.c + i, rows, /*count=*/1);
        continue;
      }
    }
    // Otherwise the copy comes first.
    set.copy(source, copy);
    arguments.a_k_stride = copy.col_stride;
    family.of_width(panel.cols)(arguments, copy.data, panel.b, panel.c + i, rows, /*count=*/1);
  }
}

// The first `tiles` tiles.
template <class T, class Sum>
void multiply_run_of_tiles(const BlockOfA<T, Sum>& block, const Panel<Sum>& panel, Index tiles,
                           KernelArguments<Sum>& arguments) {
  const Index mr = block.kernels.shape.mr;
  const Matrix<const Sum> a = block.panel(0, mr);
  arguments.a_k_stride = a.col_stride;
  arguments.a_tile_stride = block.packed ? mr * a.cols : mr;
  arguments.b_tile_stride = 0;
  arguments.c_tile_stride = mr;
  arguments.prefetch = block.schedule.for_run_of_tiles(panel);
  block.kernels.full_height(block.schedule.what(), panel.cols)(arguments, a.data, panel.b, panel.c, mr,
                                                               tiles);
}

// A full tile has a kernel that spreads the prefetches of its C over the steps, which is faster.
// For any other tile, they are all made here.
template <class T>
[[gnu::always_inline]] inline MicroKernel<T> prefetch_c_and_choose_kernel(const Kernels<T>& kernels,
                                                                          const Panel<T>& panel, Index top,
                                                                          Index rows, Index k) {
  if (rows == kernels.shape.mr && k >= 2 * panel.cols)
    return kernels.full_height(Prefetch::kNextBAndOwnC, panel.cols);
  prefetch_tile_of_c(panel, top, rows);
  return kernels.of_size(rows, panel.cols);
}

// The tiles from row `top` down.
template <class T, class Sum>
void multiply_single_tiles(const BlockOfA<T, Sum>& block, const Panel<Sum>& panel, Index top,
                           KernelArguments<Sum>& arguments) {
  for (Index i = top, rows = 0, tile = 0; i < block.A.rows; i += rows, ++tile) {
    rows = block.height(i);
    arguments.prefetch = block.schedule.for_single_tile(panel, tile);
    const MicroKernel<Sum> kernel =
        block.schedule.wants_own_c()
            ? prefetch_c_and_choose_kernel(block.kernels, panel, i, rows, block.A.cols)
            : block.kernels.of_size(rows, panel.cols);
    const Matrix<const Sum> a = block.panel(i, rows);
    arguments.a_k_stride = a.col_stride;
    kernel(arguments, a.data, panel.b, panel.c + i, rows, /*count=*/1);
  }
}

// C = alpha A B + beta C for one block of each. B is read through `b`, and not through product.B.
// `buffer` receives the packed block of A.
template <class T, class Sum>
void macro_kernel(const Product<T, Sum>& product, const PanelsOfB<Sum>& b, const Plan& plan,
                  const InstructionSet& set, Sum* buffer) {
  const Kernels<Sum>& kernels = set.kernels<T>();
  const Index mr = kernels.shape.mr, nr = kernels.shape.nr;
  const Index m = product.C.rows, n = product.C.cols, k = product.A.cols;
  KernelArguments<Sum> arguments(product);
  arguments.b_k_stride = b.k_stride;
  arguments.b_col_stride = b.col_stride;

  // The fringe is the last few rows, if they do not fill a vector (fringe.h). Usually there is none.
  const Index tiled_rows = rows_above_fringe(m, plan, kernels.shape);
  const PrefetchSchedule schedule(plan, b, ceil_div(tiled_rows, mr), k, nr);
  const BlockOfA<T, Sum> block{product.A.block(0, 0, tiled_rows, k), plan.pack_a ? buffer : nullptr, kernels,
                               schedule};
  Sum* const after_packed_a = plan.pack_a ? buffer + tiled_rows * k : buffer;
  const Matrix<const Sum> fringe =
      with_contiguous_rows(product.A.block(tiled_rows, 0, m - tiled_rows, k), n, set, after_packed_a);
  const Index tiles_in_run = schedule.tiles_in_run(tiled_rows, mr);

  // Loop 2: NR columns. One panel of B stays in L1.
  for (Index j = 0, cols = 0; j < n; j += cols) {
    const bool packs_a = plan.pack_a && j == 0;
    // A packed B is cut already, and the kernels that pack A have only the full width.
    cols = plan.pack_b || packs_a ? std::min(nr, n - j) : next_extent(n - j, nr, 1);
    const Panel<Sum> panel = b.panel(j, cols, product.C);

    // Loop 1: MR rows. One tile of C stays in registers.
    if (packs_a) {
      pack_and_multiply_tiles(block, panel, set, arguments);
    } else {
      if (tiles_in_run > 0) multiply_run_of_tiles(block, panel, tiles_in_run, arguments);
      if (tiles_in_run * mr < tiled_rows) multiply_single_tiles(block, panel, tiles_in_run * mr, arguments);
    }
    if (fringe.rows > 0) multiply_fringe(kernels, fringe, panel, tiled_rows, arguments);
  }
}

}  // namespace gemmlab
