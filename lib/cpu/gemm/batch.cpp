// Batches: each thread takes a run of the products, and small ones share their calls to the kernels.
#include <algorithm>
#include <array>
#include <cstdlib>

#include "lib/cpu/base/machine.h"
#include "lib/cpu/threads/thread_count.h"
#include "lib/cpu/threads/thread_pool.h"
#include "multiply.h"
#include "partition.h"

namespace gemmlab {
namespace {

constexpr int kPiecesOfARun = 16;

// Whether no two Cs have an entry in common: they lie one after another, or one above another.
template <class T>
bool are_apart(Matrix<T> C, const Batch& batch) {
  const Index down = std::abs(C.row_stride), across = std::abs(C.col_stride),
              stride = std::abs(batch.c_stride);
  const Index height = (C.rows - 1) * down + 1;
  return stride >= height + (C.cols - 1) * across ||
         (stride >= height && stride * (batch.count - 1) + height <= across);
}

// Prefetches a batch's operands in step with the work, unless they lie scattered. Tiles jump about in memory,
// so the processor's own prefetcher cannot follow them.
template <class T>
class Lookahead {
 public:
  Lookahead(const Product<T>& first, const Batch& batch) {
    const auto entries = double(first.C.rows * first.C.cols);
    const auto run_of = [&](Matrix<const T> X, Index stride) {
      return Run{X.data, stride + 16 * kLine<T>, stride > 2 * X.rows * X.cols ? 0 : double(stride) / entries};
    };
    runs_ = {run_of(first.A, batch.a_stride), run_of(first.B, batch.b_stride),
             run_of(first.C, batch.c_stride)};
  }

  void pass(Index entries_of_c) {
    passed_ += double(entries_of_c);
    for (Run& run : runs_) {
      for (const auto end = Index(passed_ * run.per_entry); run.fetched < end; run.fetched += kLine<T>)
        prefetch<Cache::kL1>(run.data, run.lead + run.fetched);
    }
  }

 private:
  struct Run {
    const T* data;
    Index lead;
    double per_entry;
    Index fetched = 0;
  };

  std::array<Run, 3> runs_;
  double passed_ = 0;
};

template <class T>
Index bytes_of(const Product<T>& product) {
  const Index m = product.C.rows, n = product.C.cols, k = product.A.cols;
  return (m * n + m * k + k * n) * sizeof(T);
}

// Each kernel does its tile of a whole group of products in one call. A group stays in L1 for the next tile.
template <class T>
[[gnu::noinline]] void run_small(const Product<T>& first, const Batch& batch, bool far) {
  const Kernels<T>& kernels = chosen_instruction_set().kernels<T>();
  const Index m = first.C.rows, n = first.C.cols, k = first.A.cols;
  Lookahead<T> lookahead(first, batch);
  if (first.A.row_stride != 1) {
    for (Index index = 0; index < batch.count; ++index) {
      if (far) lookahead.pass(m * n);
      multiply_small(batch.member(first, index), kernels);
    }
    return;
  }
  Tile<T> tile(first);
  tile.a_step = batch.a_stride, tile.b_step = batch.b_stride, tile.c_step = batch.c_stride;
  if (m == n && n == k && k <= kMaxCube && kernels.cubes[k])
    return kernels.cubes[k](tile, first.A.data, first.B.data, first.C.data, m, batch.count);

  const Index group = ceil_div(far ? 1 << 10 : 24 << 10, bytes_of(first));
  for (Index done = 0; done < batch.count; done += group) {
    const Product<T> member = batch.member(first, done);
    for (Index i = 0, rows = 0; i < m; i += rows) {
      rows = next_extent(m - i, kernels.shape.tallest, kernels.shape.lanes);
      const TileFamily<T>& family = *kernels.by_height[rows];
      for (Index j = 0, cols = 0; j < n; j += cols) {
        cols = next_extent(n - j, family.widest, 1);
        if (far) lookahead.pass(group * rows * cols);
        family[cols](tile, &member.A(i, 0), &member.B(0, j), &member.C(i, j), rows,
                     std::min(group, batch.count - done));
      }
    }
  }
}

template <class T>
void run_in_turn(const Product<T>& first, const Batch& batch, int max_threads) {
  for (Index index = 0; index < batch.count; ++index) multiply(batch.member(first, index), max_threads);
}

// One thread's run of products, out of `all`.
template <class T>
void run_alone(const Product<T>& first, const Batch& batch, Index all) {
  if constexpr (!kConverted<T>) {
    if (suits_small_path(first))
      return run_small(first, batch, all > machine_caches().near() / bytes_of(first));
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
  if (batch.count < 4 * threads && useful_threads(m, n, k, 1, tile, allowed) == threads)
    return run_in_turn(first, batch, threads);

  const int pieces = useful_threads(m, n, k, batch.count / threads / 4, tile, kPiecesOfARun);
  const Index share = ceil_div(batch.count, threads * pieces);
  parallel_for(threads, pieces, [&](int thread, int piece) {
    const Index start = (thread * pieces + piece) * share;
    Batch own = batch;
    own.count = std::min(share, batch.count - start);
    if (own.count > 0) run_alone(batch.member(first, start), own, batch.count);
  });
}

#define INSTANTIATE(T) template void multiply_batch(const Product<T>&, const Batch&, int);
GEMMLAB_FOR_ALL_TYPES(INSTANTIATE)

}  // namespace gemmlab
