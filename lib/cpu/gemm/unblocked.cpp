// A thin product that fits in L2: choose its way, and run it alone or on each thread's share.
#include "unblocked.h"

#include "cost_model.h"
#include "lib/cpu/base/machine.h"
#include "lib/cpu/kernels/dispatch.h"
#include "lib/cpu/threads/thread_count.h"
#include "lib/cpu/threads/thread_pool.h"
#include "multiply.h"
#include "partition.h"

namespace gemmlab {
namespace {

template <class T>
[[gnu::noinline, gnu::flatten]] void run_share(const Product<T>& share, const UnblockedPlan& plan,
                                               const Kernels<T>& kernels) {
  run_unblocked(share, plan, kernels);
}

template <class T>
[[gnu::noinline]] void share_out(const Product<T>& product, const UnblockedPlan& plan,
                                 const Kernels<T>& kernels, int max_threads) {
  const Index m = product.C.rows, n = product.C.cols;
  const Partition partition =
      best_partition(m, n, product.A.cols, kernels.shape, allowed_threads(max_threads));
  if (partition.threads == 1) return run_share(product, plan, kernels);
  parallel_for(partition.threads, /*chunks=*/1, [&](int thread, int) {
    const auto [i, j, rows, cols] = partition.share_of(thread, m, n);
    run_share(product.block(i, j, rows, cols), plan, kernels);
  });
}

// The tiles and their fringe are two products, each with its own estimate.
template <class T>
[[gnu::noinline]] void multiply_apart(const Product<T>& product, Index fringe_rows, int max_threads) {
  const Index top = product.C.rows - fringe_rows, n = product.C.cols;
  multiply_any(product.block(0, 0, top, n), max_threads);
  multiply_any(product.block(top, 0, fringe_rows, n), max_threads);
}

}  // namespace

template <class T>
[[gnu::noinline, gnu::flatten]] bool multiply_unblocked(const Product<T>& request, int max_threads) {
  const Kernels<T>& kernels = chosen_instruction_set().kernels<T>();
  const TileShape& tile = kernels.shape;
  const Shape shape = shape_of(request, tile);
  const Estimate estimate = cheapest_way(shape, tile);
  const bool is_alone = estimate.cycles < fitted::kLeastThreadedCycles;
  if (!is_alone && !cost_model::needs_no_blocks(shape, estimate, tile, machine_caches())) return false;

  const Product<T> product = estimate.transposes ? request.transposed() : request.into(request.C);
  const Index fringe_rows =
      estimate.way == Way::kTiles ? cost_model::rows_better_apart(shape_of(product, tile), tile) : 0;
  if (fringe_rows > 0) {
    multiply_apart(product.into(product.C), fringe_rows, max_threads);
    return true;
  }

  const UnblockedPlan plan = plan_unblocked<T>(estimate.way, product.C.rows, product.A.cols, is_alone, tile);
  is_alone ? run_unblocked(product, plan, kernels)
           : share_out(product.into(product.C), plan, kernels, max_threads);
  return true;
}

#define INSTANTIATE(T) template bool multiply_unblocked(const Product<T>&, int);
GEMMLAB_FOR_BLAS_TYPES(INSTANTIATE)
#undef INSTANTIATE

}  // namespace gemmlab
