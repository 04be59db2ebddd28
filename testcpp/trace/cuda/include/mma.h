// wmma. CUDA does not say which lane holds which entry of a fragment. Here they lie as for PTX's mma.
#pragma once

#include "cuda_bf16.h"
#include "cuda_fp16.h"
#include "cuda_runtime.h"

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };
namespace precision {
struct tf32;
}

inline float __float_to_tf32(float value) { return simulator::round_to_tf32(value); }

template <class Use, int M, int N, int K, class T, class Order = void>
struct fragment {
  using element_type = T;
  using storage_element_type = std::conditional_t<std::is_same_v<T, precision::tf32>, float, T>;
  static constexpr int kRun = sizeof(storage_element_type) < 4 ? 4 / sizeof(storage_element_type) : 1;
  static constexpr simulator::FragmentLayout kLayout =
      std::is_same_v<Use, matrix_a>   ? simulator::FragmentLayout{M, K, kRun}
      : std::is_same_v<Use, matrix_b> ? simulator::FragmentLayout{N, K, kRun}
                                      : simulator::FragmentLayout{M, N, 2};
  static constexpr int num_elements = kLayout.entries(), num_storage_elements = num_elements;

  static_assert(K <= 16 && M <= 32 && N <= 32 && num_elements <= simulator::kMostFragmentEntries,
                "the simulator lacks this shape");

  storage_element_type x[num_elements];

  // Calls `move(this lane's entry, its offset in memory)`. The whole warp does so together.
  template <class Move>
  static void transfer(const void* address, std::size_t stride, bool by_rows, Move move) {
    constexpr simulator::FragmentLayout layout = kLayout;
    simulator::meet_at_matrix(address, stride * sizeof(storage_element_type));
    for (int entry = 0; entry < num_elements; ++entry) {
      const int row = layout.row(simulator::lane(), entry), col = layout.col(simulator::lane(), entry);
      move(entry, by_rows ? row * stride + col : col * stride + row);
    }
    __syncwarp();
  }

  void widen(double* entries) const {
    for (int entry = 0; entry < num_elements; ++entry) {
      entries[entry] = x[entry];
      if constexpr (std::is_same_v<T, precision::tf32>)
        entries[entry] = __uint_as_float(__float_as_uint(x[entry]) & ~0x1fffU);
    }
  }
};

template <class Fragment, class T>
void fill_fragment(Fragment& part, const T& value) {
  for (auto& entry : part.x) entry = value;
}

template <class Fragment>
void load_matrix_sync(Fragment& part, const typename Fragment::storage_element_type* from, unsigned stride,
                      layout_t order) {
  Fragment::transfer(from, stride, order == mem_row_major,
                     [&](int entry, std::size_t offset) { part.x[entry] = from[offset]; });
}

// A fragment of B holds B's transpose.
template <class Use, int M, int N, int K, class T, class Order, class Stored>
void load_matrix_sync(fragment<Use, M, N, K, T, Order>& part, const Stored* from, unsigned stride) {
  const bool by_rows = std::is_same_v<Order, row_major> == std::is_same_v<Use, matrix_a>;
  load_matrix_sync(part, from, stride, by_rows ? mem_row_major : mem_col_major);
}

template <class Fragment>
void store_matrix_sync(typename Fragment::storage_element_type* to, const Fragment& part, unsigned stride,
                       layout_t order) {
  Fragment::transfer(to, stride, order == mem_row_major,
                     [&](int entry, std::size_t offset) { to[offset] = part.x[entry]; });
}

template <int M, int N, int K, class T, class OrderOfA, class OrderOfB, class Result, class Addend>
void mma_sync(fragment<accumulator, M, N, K, Result>& d, const fragment<matrix_a, M, N, K, T, OrderOfA>& a,
              const fragment<matrix_b, M, N, K, T, OrderOfB>& b,
              const fragment<accumulator, M, N, K, Addend>& c, bool /*saturate*/ = false) {
  double wide_a[simulator::kMostFragmentEntries], wide_b[simulator::kMostFragmentEntries],
      sums[simulator::kMostFragmentEntries];
  a.widen(wide_a), b.widen(wide_b), c.widen(sums);
  simulator::multiply_in_warp({M, N, K, a.kRun}, wide_a, wide_b, sums);
  for (int entry = 0; entry < d.num_elements; ++entry) d.x[entry] = sums[entry];
}

}  // namespace nvcuda::wmma
