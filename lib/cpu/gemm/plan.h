// Every decision about one call, as a pure function of its shape and of the machine.
#pragma once

#include <optional>

#include "lib/cpu/base/machine.h"
#include "lib/cpu/kernels/table.h"
#include "partition.h"

namespace gemmlab {

constexpr Index kThinK = 16;  // no sweep has a longer one

struct Strides {
  Index down, across;

  Strides transposed() const { return {across, down}; }
};

struct Shape {
  Index m, n, k;  // all positive
  Strides a, b, c;
  bool a_aligned = true;   // whether every column of A starts on a vector's boundary
  bool converted = false;  // whether the kernels cannot read the matrices as they are

  Shape transposed() const {
    return {n, m, k, b.transposed(), a.transposed(), c.transposed(), false, converted};
  }
};

template <class T>
Shape shape_of(const Product<T>& product, const TileShape& tile) {
  const auto strides = [](const auto& x) { return Strides{x.row_stride, x.col_stride}; };
  const std::uintptr_t a_offsets =
      reinterpret_cast<std::uintptr_t>(product.A.data) | product.A.col_stride * sizeof(T);
  return {product.C.rows,
          product.C.cols,
          product.A.cols,
          strides(product.A),
          strides(product.B),
          strides(product.C),
          (a_offsets & (tile.lanes * sizeof(T) - 1)) == 0,
          kConverted<T>};
}

struct Plan {
  Part part;
  bool sweeps;       // whether it is a sweep: down C if it packs A, and else across. Or else the five loops
  bool far;          // whether a sweep reads from beyond the caches
  Index mc, nc, kc;  // a block of A is mc x kc, a block of B is kc x nc
  bool pack_a, pack_b;
  Duty duty;         // of the tiles that do not pack
  Index rows_ahead;  // how far down they prefetch, if that is their duty
  Index spare_rows;  // the last rows of C, fewer than a vector or else all, that go to the row kernels
  Index stage_rows, stage_cols, stage_stride;  // 0 if C is computed in place

  // In elements.
  Index stage_size() const { return stage_stride * stage_cols; }
  Index packed_a_size() const { return (pack_a ? mc * kc : 0) + spare_rows * round_up(kc, 16); }
  Index buffer_size() const { return stage_size() + packed_a_size() + (pack_b ? kc * nc : 0); }
};

// Bytes for a panel of B, a block of A and a block of B. They set KC, MC and NC.
struct Rooms {
  Index panel, a, b;
};

Rooms rooms_in(const Caches& caches);

// The size of the fewest equal blocks that cover `length`. Each is at most `most`, and a multiple of `unit`
// unless it is the only one.
Index even_blocks(Index length, Index most, Index unit);

// Whether C' = B' A' is the cheaper way.
bool should_transpose(const Shape& shape, const TileShape& tile);

// Tuned rooms are held to the same bounds as those that the caches give.
// kc and spare_rows set the order of the sums. Neither depends on the number of threads.
Plan make_plan(const Shape& shape, const TileShape& tile, const Caches& caches, int max_threads,
               const std::optional<Rooms>& tuned = {});

// The same sums in the same order, with a buffer that fits the Reserve.
Plan with_least_memory(Plan plan, const TileShape& tile);

}  // namespace gemmlab
