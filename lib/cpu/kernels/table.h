// All that the rest of the library knows about an instruction set: a table of functions.
#pragma once

#include <cstdint>
#include <span>
#include <tuple>

#include "fused_table.h"
#include "lib/cpu/base/once.h"
#include "lib/cpu/base/product.h"

namespace gemmlab {

constexpr int kMaxTileCols = 12, kMaxColumnBytes = 256;  // no tile is wider or higher
constexpr int kMaxDotRows = 3, kMaxDotCols = 8, kMaxCube = 6;

// Elements in a cache line.
template <class T>
constexpr int kLine = 64 / sizeof(T);

// base[offset] need not exist, so no pointer to it is formed.
template <class T>
[[gnu::always_inline]] static inline std::uintptr_t address_of(const T* base, Index offset) {
  return reinterpret_cast<std::uintptr_t>(base) + offset * sizeof(T);
}

enum class Cache { kL2 = 2, kL1 = 3 };

template <Cache Into = Cache::kL2>
[[gnu::always_inline]] static inline void prefetch(std::uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, int(Into));
}

template <Cache Into = Cache::kL2, class T>
[[gnu::always_inline]] static inline void prefetch(const T* base, Index offset) {
  prefetch<Into>(address_of(base, offset));
}

// What a micro-kernel does on the side, where the multiply-adds hide it.
enum class Duty {
  kFetchB,      // prefetches a later panel of B
  kFetchBAndC,  // and its own C. Needs two steps of k for each column
  kFetchC,      // prefetches C further down
  kFetchAAndC,  // and A too
  kPackA,       // copies its panel of A, and prefetches B
};

// What becomes of C, given the sums S. The usual scalars need no multiplier, which matters when k is short.
enum class Update : char { kAdd, kStore, kAddScaled, kStoreScaled, kGeneral };

template <class T>
Update cheapest_update(T alpha, T beta, bool conjugate_sums) {
  const bool plain = alpha == T(1) && !conjugate_sums;
  if (beta == T(1)) return plain ? Update::kAdd : Update::kAddScaled;
  return beta != T(0) ? Update::kGeneral : plain ? Update::kStore : Update::kStoreScaled;
}

// What tiles of one product have in common. A kernel computes C = alpha A B + beta C for one of them.
// The columns of A and of C are contiguous. All else is a stride, so operands need not be packed.
template <class T>
struct Tile {
  template <class Stored>
  explicit Tile(const Product<Stored, T>& product)
      : k(product.A.cols),
        a_k_stride(product.A.col_stride),
        b_k_stride(product.B.row_stride),
        b_col_stride(product.B.col_stride),
        c_col_stride(product.C.col_stride),
        alpha(product.alpha),
        beta(product.beta),
        conjugate_a(product.conjugate_a),
        conjugate_b(product.conjugate_b),
        update(cheapest_update(alpha, beta, kParts<T> == 2 && conjugate_a)) {}

  Index k, a_k_stride, b_k_stride, b_col_stride, c_col_stride;
  T alpha, beta;
  bool conjugate_a, conjugate_b;
  Update update;
  Index a_step = 0, b_step, c_step;  // from one tile to the next in a run of them
  // In step p the kernel prefetches b[ahead + p ahead_stride], where the stride is not 0; or A and C `ahead`
  // rows down.
  Index ahead = 0, ahead_stride = 1;
  T* packed_a = nullptr;  // for the kernels that pack
};

// For a run of `count` tiles.
template <class T>
using MicroKernel = void (*)(const Tile<T>&, const T* a, const T* b, T* c, Index rows, Index count);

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

// The kernels for tiles of about one height.
template <class T>
struct TileFamily {
  Index widest, most_rows;
  // Its columns in `panel` are most_rows apart.
  void (*transpose_a)(const T* from, Index row_stride, T* panel, Index rows, Index cols);
  MicroKernel<T> by_width[kMaxTileCols];
  MicroKernel<T> packing;  // nr columns wide, or null

  MicroKernel<T> operator[](Index cols) const { return by_width[cols - 1]; }
};

template <class T>
struct Kernels {
  TileShape shape;
  const TileFamily<T>* by_height[kMaxColumnBytes / sizeof(T) + 1];
  MicroKernel<T> full_height[int(Duty::kPackA)][kMaxTileCols];  // mr rows high, by duty and width
  MicroKernel<T> cubes[kMaxCube + 1];                           // m = n = k, with no loop over k; or null
  void (*dot_kernels[kMaxDotRows][kMaxDotCols])(const Tile<T>&, const T* a, const T* b,
                                                T* c);  // by size, or null
  Index widest_dots[kMaxDotRows];
  void (*row_kernel)(const Tile<T>&, const T* a, const T* b, T* c, Index cols);
  void (*transpose)(const T* from, Index row_stride, T* to, Index col_stride, Index rows, Index cols);
  void (*pack_b)(const Matrix<const T>& block, T* buffer);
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

// Those that this processor and operating system can run, best first.
std::span<const InstructionSet* const> usable_instruction_sets();

// The best usable one, or the one that GEMMLAB_ISA names.
const InstructionSet* choose_instruction_set();

inline const InstructionSet& chosen_instruction_set() {
  static constinit Once<const InstructionSet*> chosen;
  return *chosen.get(choose_instruction_set);
}

}  // namespace gemmlab
