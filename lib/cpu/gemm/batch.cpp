// Batches: many products of one shape, each a fixed stride after the one before.
//
// Each thread takes a run of whole products. Small ones would spend most of their time on finding and calling
// kernels, so the loops are turned inside out: one call does the same tile of a whole group of products.
#include <algorithm>
#include <cstdlib>

#include "batch_prefetcher.h"
#include "cost_model.h"
#include "lib/common/batch_overlap.h"
#include "lib/cpu/base/machine.h"
#include "lib/cpu/threads/thread_count.h"
#include "lib/cpu/threads/thread_pool.h"
#include "multiply.h"

namespace gemmlab {
namespace {

using cost_model::useful_threads;

// Whether no two Cs have an entry in common: they lie one after another, or one above another.
template <class T>
bool are_apart(Matrix<T> C, const Batch& batch) {
  return are_nested(
      {Axis(C.rows, C.row_stride), Axis(C.cols, C.col_stride), Axis(batch.count, batch.c_stride)});
}

template <class T>
Index bytes_of(const Product<T>& product) {
  const Index m = product.C.rows, n = product.C.cols, k = product.A.cols;
  return (m * n + m * k + k * n) * sizeof(T);
}

template <class T>
[[gnu::noinline]] void run_small(const Product<T>& first, const Batch& batch, bool from_memory) {
  const Kernels<T>& kernels = chosen_instruction_set().kernels<T>();
  const Index m = first.C.rows, n = first.C.cols, k = first.A.cols;
  BatchPrefetcher<T> prefetcher(first, batch);
  // An A that must be transposed goes to the stack, so these products are done one by one.
  if (first.A.row_stride != 1) {
    for (Index index = 0; index < batch.count; ++index) {
      if (from_memory) prefetcher.advance(m * n);
      multiply_small(batch.member(first, index), kernels);
    }
    return;
  }
  KernelArguments<T> arguments(first);
  arguments.a_tile_stride = batch.a_stride;
  arguments.b_tile_stride = batch.b_stride;
  arguments.c_tile_stride = batch.c_stride;
  // The smallest cubes are one tile, and have kernels with no loop over k.
  if (m == n && n == k && k <= kMaxCube && kernels.cubes[k])
    return kernels.cubes[k](arguments, first.A.data, first.B.data, first.C.data, m, batch.count);

  // A group stays in L1 from one of its tiles to the next.
  const Index group =
      ceil_div(from_memory ? fitted::kGroupFromMemoryBytes : fitted::kGroupBytes, bytes_of(first));
  for (Index done = 0; done < batch.count; done += group) {
    const Product<T> member = batch.member(first, done);
    for (Index i = 0, rows = 0; i < m; i += rows) {
      rows = next_extent(m - i, kernels.shape.tallest, kernels.shape.lanes);
      const TileFamily<T>& family = *kernels.by_height[rows];
      for (Index j = 0, cols = 0; j < n; j += cols) {
        cols = next_extent(n - j, family.widest, 1);
        if (from_memory) prefetcher.advance(group * rows * cols);
        family.of_width(cols)(arguments, &member.A(i, 0), &member.B(0, j), &member.C(i, j), rows,
                              std::min(group, batch.count - done));
      }
    }
  }
}

template <class T>
void run_in_turn(const Product<T>& first, const Batch& batch, int max_threads) {
  for (Index index = 0; index < batch.count; ++index) multiply(batch.member(first, index), max_threads);
}

// One thread's run of products, out of a batch of `whole_count`.
template <class T>
void run_alone(const Product<T>& first, const Batch& batch, Index whole_count) {
  if constexpr (!kConverted<T>) {
    if (suits_small_path(first, chosen_instruction_set().kernels<T>().shape))
      return run_small(first, batch,
                       whole_count > cost_model::cached_bytes(machine_caches()) / bytes_of(first));
  }
  run_in_turn(first, batch, 1);
}

}  // namespace

template <class T>
void multiply_batch(const Product<T>& request, const Batch& requests, int max_threads) {
  const bool by_rows = request.C.row_stride != 1;
  const Product<T> first = by_rows ? request.transposed() : request;
  const Batch batch = by_rows ? requests.transposed() : requests;
  if (first.C.rows == 0 || first.C.cols == 0) return;
  // Products that share entries of C take effect in order.
  if (batch.count < 2 || !are_apart(first.C, batch)) return run_in_turn(request, requests, max_threads);

  const TileShape& tile = chosen_instruction_set().kernels<T>().shape;
  const Index m = first.C.rows, n = first.C.cols, k = first.A.cols;
  const int allowed = allowed_threads(max_threads),
            threads = useful_threads(m, n, k, batch.count, tile, allowed);
  if (threads == 1) return run_alone(first, batch, batch.count);
  // A few large products would share out unevenly, but each can keep the threads busy.
  if (batch.count < fitted::kEvenBatchProductsPerThread * threads && !suits_small_path(first, tile) &&
      useful_threads(m, n, k, 1, tile, allowed) == threads)
    return run_in_turn(first, batch, threads);

  // Each thread's run is cut into equal chunks, which a faster thread may steal.
  const int chunks = useful_threads(m, n, k, batch.count / threads / fitted::kBatchChunkLeastShares, tile,
                                    fitted::kMostBatchChunks);
  const Index per_chunk = ceil_div(batch.count, threads * chunks);
  parallel_for(threads, chunks, [&](int thread, int chunk) {
    const Index start = (thread * chunks + chunk) * per_chunk;
    Batch own = batch;
    own.count = std::min(per_chunk, batch.count - start);
    if (own.count > 0) run_alone(batch.member(first, start), own, batch.count);
  });
}

#define INSTANTIATE(T) template void multiply_batch(const Product<T>&, const Batch&, int);
GEMMLAB_FOR_ALL_TYPES(INSTANTIATE)
#undef INSTANTIATE

}  // namespace gemmlab
