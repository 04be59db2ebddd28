// Carries out a plan. Each precision's kernels are compiled in a file of their own, under precisions/.
#pragma once

#include <numeric>

#include "device.h"
#include "lib/common/gpu_arguments.h"
#include "product.h"
#include "tensor_map.h"

namespace gemmlab::cuda {

// `product` is already transposed if the plan says so, and `workspace` has the size that the plan asks for.
template <class T>
cudaError_t launch(const Product<T>& product, const Plan& plan, const Card& card, void* workspace,
                   cudaStream_t stream);

// The part of launch() for the two wgmma paths, in half/launch.cu.
cudaError_t launch_wgmma(const Product<Half>& product, const Plan& plan, const Card& card, void* workspace,
                         cudaStream_t stream);

// The part of launch() for a plan with float_sums, in float_sums.cu.
template <class T>
cudaError_t launch_with_float_sums(const Product<T>& product, const Plan& plan, const Card& card,
                                   void* workspace, cudaStream_t stream);

// The lines of a batch of `count` matrices.
template <class T>
Lines lines_of(const Batch<T>& batch, Index count, bool by_rows) {
  const Matrix<T> x = by_rows ? batch.first.transposed() : batch.first;
  const bool single = count == 1 || batch.stride == 0;
  return {.data = x.data,
          .element = {sizeof(T), T::kParts},
          .length = x.rows,
          .count = x.cols,
          .matrices = single ? 1 : count,
          .element_stride = x.row_stride,
          .line_stride = x.col_stride,
          .batch_stride = single ? 0 : batch.stride};
}

template <class T>
Lines lines_of(const Batch<T>& batch, Index count) {
  return lines_of(batch, count, lies_by_rows(batch.first));
}

template <class T>
Shape shape_of(const Product<T>& product) {
  const Lines a = lines_of(product.a, product.count), b = lines_of(product.bt, product.count);
  const Index c_line_bytes = lines_of(product.c, product.count).line_stride * Index{sizeof(T)};
  return {.m = product.m(),
          .n = product.n(),
          .k = product.k(),
          .count = product.count,
          .element = a.element,
          .a_along_k = lies_by_rows(product.a.first),
          .b_along_k = lies_by_rows(product.bt.first),
          .c_by_rows = lies_by_rows(product.c.first),
          .aligned = a.aligned() && b.aligned(),
          .c_period = static_cast<int>(kSectorBytes / std::gcd(kSectorBytes, c_line_bytes)),
          .a_suits_tma = suits_tma(a),
          .b_suits_tma = suits_tma(b)};
}

}  // namespace gemmlab::cuda
