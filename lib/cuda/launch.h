// Carries out a plan. Each precision's kernels are compiled in a file of their own, under precisions/.
#pragma once

#include <numeric>

#include "device.h"
#include "product.h"

namespace gemmlab::cuda {

// Calls `use` with `value`, which is below Count, as a compile-time constant.
template <int Count, class Use>
cudaError_t with_constant(int value, const Use& use) {
  if constexpr (Count > 1) {
    if (value < Count - 1) return with_constant<Count - 1>(value, use);
  }
  return use(std::integral_constant<int, Count - 1>());
}

// `product` is already transposed if the plan says so, and `workspace` has the size that the plan asks for.
template <class T>
cudaError_t launch(const Product<T>& product, const Plan& plan, const Card& card, void* workspace,
                   cudaStream_t stream);

template <class T>
Shape shape_of(const Product<T>& product) {
  // The stride of a dimension of length 1 means nothing.
  const auto by_rows = [](const auto& x) {
    return x.cols > 1 && (x.rows == 1 || std::abs(x.col_stride) < std::abs(x.row_stride));
  };
  const auto line_stride = [&](const auto& x) { return by_rows(x) ? x.row_stride : x.col_stride; };
  const auto aligned = [&](const auto& x) {
    const Index strides = line_stride(x.first) | (product.count > 1 ? x.stride : 0);
    return (reinterpret_cast<std::uintptr_t>(x.first.data) | strides * sizeof(T)) % 16 == 0;
  };
  return {product.m(),
          product.n(),
          product.k(),
          product.count,
          {sizeof(T), T::kParts},
          by_rows(product.a.first),
          by_rows(product.bt.first),
          by_rows(product.c.first),
          aligned(product.a) && aligned(product.bt),
          static_cast<int>(kSectorBytes /
                           std::gcd(kSectorBytes, line_stride(product.c.first) * Index{sizeof(T)}))};
}

}  // namespace gemmlab::cuda
