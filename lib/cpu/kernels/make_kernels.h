// Fills an instruction set's table, at compile time, from a description of its registers.
//
// Taking the address of micro_kernel<Column, 3> is what makes the compiler generate that kernel. So the loops
// here, which run while compiling, decide which kernels exist. Each one costs build time.
#pragma once

#include <algorithm>
#include <bit>

#include "copy.h"
#include "dot_kernel.h"
#include "fused.h"
#include "interleaved_kernel.h"
#include "micro_kernel.h"
#include "row_kernel.h"
#include "table.h"

namespace gemmlab {
namespace {

struct Registers {
  int bytes;      // in a vector
  int mv;         // the tile for large products is this many vectors high, and as wide as it may be
  int widest[4];  // the columns of sums that fit, for tiles of 1 to 4 vectors; 0 if there is no such tile
};

// Calls use<1>() to use<Last>().
template <int Last, class Use>
constexpr void for_each_up_to(const Use& use) {
  if constexpr (Last > 1) for_each_up_to<Last - 1>(use);
  use.template operator()<Last>();
}

template <Registers R, class T>
constexpr int widest(int vectors) {
  return R.widest[vectors - 1] / kComponents<T>;
}

template <Registers R, class Column, class T = typename Column::T>
constexpr TileFamily<T> make_family() {
  constexpr int kWidest = widest<R, T>(Column::kVectors);
  TileFamily<T> family{kWidest, Column::kMostRows, transpose_panel<Column>, add_transposed<Column>};
  for_each_up_to<kWidest>([&]<int Cols>() {
    family.by_width[false][Cols - 1] = family.by_width[true][Cols - 1] = micro_kernel<Column, Cols>;
    if constexpr (Column::kVectors <= 2 && Column::kVectors * Cols * kComponents<T> <= kMostInterleavedSums)
      family.by_width[true][Cols - 1] = interleaved_kernel<Column, Cols>;
  });
  if constexpr (Column::kVectors > 1 && Column::kVectors <= R.mv) {
    family.pack_and_multiply = micro_kernel<Column, widest<R, T>(R.mv), Prefetch::kNextB, /*PacksA=*/true>;
  }
  return family;
}

template <Registers R, class Column>
constexpr TileFamily<typename Column::T> kFamily = make_family<R, Column>();

// The kind of column for a tile of this height: whole vectors if it fills one, and else two halves.
template <Registers R, class T, int Rows, int Bytes = Rows * sizeof(T),
          int Piece = std::bit_floor(unsigned{Bytes})>
using ColumnFor = std::conditional_t<
    Bytes >= R.bytes, WholeVectors<T, R.bytes, ceil_div(Bytes, R.bytes)>,
    std::conditional_t<Bytes == Piece && Bytes >= 16, WholeVectors<T, Piece, 1>, TwoHalves<T, Piece>>>;

template <Registers R, class T>
constexpr Kernels<T> make_kernels() {
  constexpr int kLanes = R.bytes / sizeof(T), NR = widest<R, T>(R.mv);
  constexpr int kTallest = kLanes * (R.widest[3] ? 4 : R.widest[2] ? 3 : 2);
  Kernels<T> kernels{.shape = {R.mv * kLanes, NR, kTallest, kLanes, sizeof(T), !kIsComplex<T>},
                     .transpose = transpose<T, R.bytes>,
                     .pack_b = pack_b<NR, T>};
  // A family for each height, and the cubes.
  for_each_up_to<kTallest>([&]<int Rows>() {
    using Column = ColumnFor<R, T, Rows>;
    kernels.by_height[Rows] = &kFamily<R, Column>;
    if constexpr (Rows <= std::min(kMaxCube, widest<R, T>(Column::kVectors)))
      kernels.cubes[Rows] = micro_kernel<Column, Rows, Prefetch::kNothing, /*PacksA=*/false, /*K=*/Rows>;
  });
  // The full height in each width, with each kind of prefetching.
  for_each_up_to<NR>([&]<int Cols>() {
    for_each_up_to<int(Prefetch::kNothing)>([&]<int Nth>() {
      kernels.by_prefetch[Nth - 1][Cols - 1] =
          micro_kernel<WholeVectors<T, R.bytes, R.mv>, Cols, Prefetch(Nth - 1)>;
    });
  });
  // For few rows.
  if constexpr (!kIsComplex<T>) {
    if constexpr (NR == kLanes) kernels.row_kernel = row_kernel<T, R.bytes>;
    for_each_up_to<kMaxDotRows>([&]<int Rows>() {
      constexpr int kWidest = std::clamp(R.widest[Rows - 1], 2, kMaxDotCols);
      kernels.widest_dots[Rows - 1] = kWidest;
      for_each_up_to<kWidest>(
          [&]<int Cols>() { kernels.dot_kernels[Rows - 1][Cols - 1] = dot_kernel<T, R.bytes, Rows, Cols>; });
    });
    kernels.long_dot_kernel = long_dot_kernel<T, R.bytes>;
  }
  return kernels;
}

#ifdef GEMMLAB_ONLY_DOUBLES  // see lib/cpu/starter_kernels.cpp
template <Registers R, class T>
requires(!std::is_same_v<T, double>) constexpr Kernels<T> make_kernels() { return {}; }
#endif

template <Registers R>
constexpr InstructionSet make_instruction_set(const char* name) {
  using Complex = std::complex<float>;
  using DoubleComplex = std::complex<double>;
  return {name,
          {make_kernels<R, float>(), make_kernels<R, double>(), make_kernels<R, Complex>(),
           make_kernels<R, DoubleComplex>()},
          {
#ifdef GEMMLAB_HAS_HALF
              copy<R.bytes, Half, float>, copy<R.bytes, float, Half>,
#endif
              copy<R.bytes, float, float>, copy<R.bytes, double, double>, copy<R.bytes, Complex, Complex>,
              copy<R.bytes, DoubleComplex, DoubleComplex>},
          Fused<R.bytes, R.mv, std::min(widest<R, double>(R.mv), 6), R.bytes == 64>::kTable};
}

}  // namespace
}  // namespace gemmlab
