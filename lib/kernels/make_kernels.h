// Fills an instruction set's table, at compile time, from its vector type and its full tile's shape.
#pragma once

#include "micro_kernel.h"
#include "pack.h"
#include "row_kernel.h"
#include "table.h"

namespace gemmlab {
namespace {

template <class S, int MV, int NR>
constexpr Kernels<typename S::T> make_kernels() {
  constexpr int kLanes = S::kLanes, kRows = MV * kLanes;
  static_assert(MV <= kMaxTileVectors && NR <= kMaxTileCols && kRows <= kMaxTileRows);
  static_assert(kRows <= 6 * NR, "the planner counts on this to fit two panels in the reserve");
  Kernels<typename S::T> kernels{
      {kRows, NR, kLanes, sizeof(typename S::T)}, pack_a<S>, pack_b<NR>, row_kernel<S, NR>, {}, {}, {}};
  [&]<int... N>(std::integer_sequence<int, N...>) {
    ((kernels.variants[N / NR][N % NR] = micro_kernel<S, N / NR / 2 + 1, N % NR + 1, N / NR % 2 == 1>), ...);
  }
  (std::make_integer_sequence<int, 2 * MV * NR>());
  [&]<int... N>(std::integer_sequence<int, N...>) {
    ((kernels.packing_variants[N] = micro_kernel<S, N / 2 + 1, NR, N % 2 == 1, true>), ...);
  }
  (std::make_integer_sequence<int, 2 * MV>());
  for (int rows = 1; rows <= kRows; ++rows) {
    kernels.variant_for_rows[rows] = (rows - 1) / kLanes * 2 + (rows % kLanes != 0);
  }
  return kernels;
}

}  // namespace
}  // namespace gemmlab
