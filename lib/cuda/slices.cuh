// Split-K. When C is small and k is long, there are too few tiles to fill the card. So k is cut into slices,
// each block leaves the sums of one slice in the workspace, and a second kernel adds them up.
#pragma once

#include "ptx.cuh"

namespace gemmlab::cuda {

// Each slice leaves a column-major matrix of sums in the workspace.
template <class T>
GEMMLAB_DEVICE Matrix<Sum<T>> partial_sums(const Product<T>& product, void* workspace, Index slice) {
  return column_major(static_cast<Sum<T>*>(workspace) + slice * product.m() * product.n(), product.m(),
                      product.n(), product.m());
}

// Adds up each value over a block of Threads threads. Only the first thread gets the totals.
template <int Threads, class SumType, int Count>
GEMMLAB_DEVICE void sum_over_block(SumType (&values)[Count]) {
  __shared__ SumType of_warp[Count][Threads / 32];
#pragma unroll
  for (int e = 0; e < Count; ++e) {
    const SumType total = sum_over_warp(values[e]);
    if (threadIdx.x % 32 == 0) of_warp[e][threadIdx.x / 32] = total;
  }
  __syncthreads();
  if (threadIdx.x >= 32) return;
#pragma unroll
  for (int e = 0; e < Count; ++e)
    values[e] = sum_over_warp(threadIdx.x < Threads / 32 ? of_warp[e][threadIdx.x] : SumType{});
}

constexpr int kReduceThreads = 256;

// Adds up the slices' sums in a fixed order, and updates C. Each entry gets a whole block if BlockEach, and
// else one thread.
template <class T, bool BlockEach>
__global__ void __launch_bounds__(kReduceThreads)
    reduce_kernel(const __grid_constant__ Product<T> product, unsigned slices, void* workspace) {
  constexpr unsigned kStride = BlockEach ? kReduceThreads : 1, kAtOnce = 12;
  const unsigned m = product.m(), entries = m * product.n();
  const unsigned index = BlockEach ? blockIdx.x : blockIdx.x * kReduceThreads + threadIdx.x;
  const unsigned in_batch = index / entries, i = index % entries % m, j = index % entries / m;
  const Sum<T>* of_slices = &partial_sums(product, workspace, Index{in_batch} * slices)(i, j);
  wait_for_earlier_kernels();
  if (in_batch >= product.count) return;
  Sum<T> sum[1] = {};
  for (unsigned first = BlockEach ? threadIdx.x : 0; first < slices; first += kAtOnce * kStride) {
    Sum<T> terms[kAtOnce];
#pragma unroll
    for (unsigned e = 0; e < kAtOnce; ++e)
      terms[e] = first + e * kStride < slices ? of_slices[(first + e * kStride) * entries] : Sum<T>{};
#pragma unroll
    for (const Sum<T>& term : terms) add(sum[0], term);
  }
  if constexpr (BlockEach) sum_over_block<kReduceThreads>(sum);
  if (BlockEach && threadIdx.x > 0) return;
  T& entry = product.c[in_batch](i, j);
  T value = product.reads_c() ? entry : T{};
  update_values<1>(product, sum, &value);
  entry = value;
}

}  // namespace gemmlab::cuda
