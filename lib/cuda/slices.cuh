// When C is small and k is long, many blocks each sum a slice of k, and a second kernel adds up the slices.
#pragma once

#include "ptx.cuh"

namespace gemmlab::cuda {

// Each slice leaves a column-major matrix of sums in the workspace.
template <class T>
GEMMLAB_DEVICE Matrix<Sum<T>> partial_sums(const Product<T>& product, void* workspace, Index slice) {
  return column_major(static_cast<Sum<T>*>(workspace) + slice * product.m() * product.n(), product.m(),
                      product.n(), product.m());
}

// Totals for a block of Threads threads, which only its first thread gets.
template <int Threads, class N, int Count>
GEMMLAB_DEVICE void sum_over_block(N (&values)[Count]) {
  __shared__ N of_warp[Count][Threads / 32];
#pragma unroll
  for (int e = 0; e < Count; ++e) {
    const N total = sum_over_warp(values[e]);
    if (threadIdx.x % 32 == 0) of_warp[e][threadIdx.x / 32] = total;
  }
  __syncthreads();
  if (threadIdx.x >= 32) return;
#pragma unroll
  for (int e = 0; e < Count; ++e)
    values[e] = sum_over_warp(threadIdx.x < Threads / 32 ? of_warp[e][threadIdx.x] : N{});
}

constexpr int kFinishThreads = 256;

// Adds up the slices' sums in a fixed order, and updates C: with a thread for each entry, or else a whole
// block.
template <class T, bool BlockEach>
__global__ void __launch_bounds__(kFinishThreads)
    finish_kernel(const __grid_constant__ Product<T> product, unsigned slices, void* workspace) {
  constexpr unsigned kStep = BlockEach ? kFinishThreads : 1, kAtOnce = 12;
  const unsigned m = product.m(), entries = m * product.n();
  const unsigned index = BlockEach ? blockIdx.x : blockIdx.x * kFinishThreads + threadIdx.x;
  const unsigned in_batch = index / entries, i = index % entries % m, j = index % entries / m;
  const Sum<T>* of_slices = &partial_sums(product, workspace, Index{in_batch} * slices)(i, j);
  wait_for_earlier_kernels();
  if (in_batch >= product.count) return;
  Sum<T> sum[1] = {};
  for (unsigned first = BlockEach ? threadIdx.x : 0; first < slices; first += kAtOnce * kStep) {
    Sum<T> terms[kAtOnce];
#pragma unroll
    for (unsigned e = 0; e < kAtOnce; ++e)
      terms[e] = first + e * kStep < slices ? of_slices[(first + e * kStep) * entries] : Sum<T>{};
#pragma unroll
    for (const Sum<T>& term : terms) add(sum[0], term);
  }
  if constexpr (BlockEach) sum_over_block<kFinishThreads>(sum);
  if (!BlockEach || threadIdx.x == 0) update(product, sum[0], product.c[in_batch](i, j));
}

}  // namespace gemmlab::cuda
