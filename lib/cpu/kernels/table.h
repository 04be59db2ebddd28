// All that the rest of the library knows about an instruction set: a table of functions.
//
// The rungs are compiled for one processor. The library must run on any, so its kernels are compiled once for
// each instruction set, and the loops above them call through the table that dispatch.h has chosen.
#pragma once

#include <tuple>

#include "arguments.h"
#include "fused_table.h"

namespace gemmlab {

constexpr int kMaxTileCols = 12, kMaxColumnBytes = 256;  // no tile is wider or higher
constexpr int kMaxDotRows = 4, kMaxDotCols = 8, kMaxCube = 6;

// Copies a matrix to another of its size, whatever their strides.
template <class From, class To>
using Copy = void (*)(const Matrix<const From>& from, const Matrix<To>& to);

struct TileShape {
  Index mr, nr;   // the tile for large products
  Index tallest;  // the most rows that any tile has
  Index lanes;    // elements in a vector
  Index element_bytes;
  bool is_real;
};

// The micro-kernels for a range of heights that need the same number of vectors. With 4 lanes, tiles of 5
// to 8 rows all need two vectors, so they are one family. A family has one kernel for each width.
template <class T>
struct TileFamily {
  Index widest, most_rows;
  // Copies A's contiguous rows to `panel`, whose columns are most_rows apart.
  void (*transpose_a)(const T* from, Index row_stride, T* panel, Index rows, Index cols);
  // C = sums + beta C, where C's columns are contiguous, and the rows of the sums.
  void (*add_transposed)(const T* sums, Index row_stride, Update update, const T& beta, T* c,
                         Index col_stride, Index rows, Index cols);
  MicroKernel<T> by_width[2][kMaxTileCols];  // [interleaved][cols - 1]: see interleaved_kernel.h
  MicroKernel<T> pack_and_multiply;          // nr columns wide, and packs A as it reads it. It may be null

  MicroKernel<T> of_width(Index cols, bool interleaved = false) const {
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): cols is from 1 to `widest`
    return by_width[interleaved][cols - 1];
  }
};

template <class T>
struct Kernels {
  using DotKernel = void (*)(const KernelArguments<T>&, const T* a, const T* b, T* c, Index count);

  TileShape shape;
  // by_height[rows] is the family for tiles of that height. Its kernels prefetch the next panel of B.
  const TileFamily<T>* by_height[kMaxColumnBytes / sizeof(T) + 1];
  // by_prefetch[kind][cols - 1] is a kernel that is mr rows high, and does that kind of prefetching.
  MicroKernel<T> by_prefetch[int(Prefetch::kNothing)][kMaxTileCols];
  MicroKernel<T> cubes[kMaxCube + 1];  // for m = n = k, or null
  // In real precisions only: see dot_kernel.h and row_kernel.h.
  DotKernel dot_kernels[kMaxDotRows][kMaxDotCols];
  DotKernel long_dot_kernel;
  Index widest_dots[kMaxDotRows];
  void (*row_kernel)(const KernelArguments<T>&, const T* a, const T* b, T* c, Index cols);
  // See copy.h.
  void (*transpose)(const T* from, Index row_stride, T* to, Index col_stride, Index rows, Index cols);
  void (*pack_b)(const Matrix<const T>& block, T* buffer);

  MicroKernel<T> of_size(Index rows, Index cols) const { return by_height[rows]->of_width(cols); }
  MicroKernel<T> full_height(Prefetch what, Index cols) const { return by_prefetch[int(what)][cols - 1]; }
};

struct InstructionSet {
  const char* name;
  std::tuple<Kernels<float>, Kernels<double>, Kernels<std::complex<float>>, Kernels<std::complex<double>>>
      tables;
  std::tuple<
#ifdef GEMMLAB_HAS_HALF
      Copy<Half, float>, Copy<float, Half>,
#endif
      Copy<float, float>, Copy<double, double>, Copy<std::complex<float>, std::complex<float>>,
      Copy<std::complex<double>, std::complex<double>>>
      copies;
  FusedKernels fused;

  template <class T>
  const Kernels<Scalar<T>>& kernels() const {
    return std::get<Kernels<Scalar<T>>>(tables);
  }

  template <class From, class To>
  void copy(const Matrix<From>& from, const Matrix<To>& to) const {
    std::get<Copy<std::remove_const_t<From>, To>>(copies)(from, to);
  }
};

extern const InstructionSet kGeneric, kAvx2, kAvx512, kNeon;

}  // namespace gemmlab
