// A product that is not small: the special cases, then a plan, then that plan on each thread's share of C.
// Read it from multiply_any(), at the bottom.
#include "multiply.h"

#include "cost_model.h"
#include "lib/cpu/base/machine.h"
#include "lib/cpu/base/workspace.h"
#include "lib/cpu/threads/load_balance.h"
#include "lib/cpu/threads/thread_count.h"
#include "lib/cpu/threads/thread_pool.h"
#include "plan.h"
#include "range.h"
#include "run_plan.h"
#include "tuned_blocks.h"
#include "unblocked.h"

namespace gemmlab {
namespace {

template <class T>
void scale(Scalar<T> beta, Matrix<T> C) {
  if (beta == Scalar<T>(1)) return;
  for (Index j = 0; j < C.cols; ++j) {
    for (Index i = 0; i < C.rows; ++i) C(i, j) = beta == Scalar<T>(0) ? T(0) : T(beta * C(i, j));
  }
}

// The loops are all inlined into this one function.
template <class T>
[[gnu::flatten, gnu::noinline]] void run_in_buffer(const Product<T>& product, const Plan& plan,
                                                   const InstructionSet& set, void* buffer) {
  run_plan(product, plan, set, static_cast<Scalar<T>*>(buffer));
}

// If no memory can be allocated, the blocks shrink to one panel each, and use the static buffer of
// workspace.h. kc stays the same, so the result has the same bits.
template <class T>
[[gnu::cold, gnu::noinline]] void run_in_fallback_buffer(const Product<T>& product, const Plan& plan,
                                                         const InstructionSet& set) {
  const FallbackBuffer fallback;
  run_in_buffer(product, with_least_memory(plan, set.kernels<T>().shape), set, FallbackBuffer::data());
}

template <class T>
[[gnu::always_inline]] inline void run_on_this_thread(const Product<T>& product, const Plan& plan,
                                                      const InstructionSet& set) {
  const std::size_t bytes = plan.buffer_size() * sizeof(Scalar<T>);
  void* const buffer = bytes > 0 ? thread_workspace(bytes) : nullptr;
  if (bytes > 0 && !buffer) return run_in_fallback_buffer(product, plan, set);
  run_in_buffer(product, plan, set, buffer);
}

constinit LoadImbalance recent_imbalance;

template <class T>
void run_on_threads(const Product<T>& product, const Plan& plan, const InstructionSet& set) {
  const Partition& partition = plan.partition;
  // Each chunk reads some of A or B again. So shares are cut into chunks only while some threads are slow.
  const int chunks = recent_imbalance.is_large() ? partition.chunks : 1;
  const bool is_worth_timing = partition.chunks > 1;
  ThreadTimes times;
  parallel_for(partition.threads, chunks, [&](int thread, int chunk) {
    const Region share = partition.share_of(thread, product.C.rows, product.C.cols);
    const auto [i, j, rows, cols] = chunk_of(share, chunk, chunks, set.kernels<T>().shape);
    if (cols > 0) run_on_this_thread(product.block(i, j, rows, cols), plan, set);
    if (is_worth_timing && chunk == 0) times.record_finish(rows * cols);
  });
  if (is_worth_timing) recent_imbalance.record(times.imbalance(partition.threads));
}

template <class T>
[[gnu::noinline]] void multiply_by_plan(const Product<T>& request, int max_threads) {
  // Make the plan.
  const InstructionSet& set = chosen_instruction_set();
  const TileShape& tile = set.kernels<T>().shape;
  const bool transposes = cost_model::transposing_pays(shape_of(request, tile), tile);
  const Product<T> product = transposes ? request.transposed() : request;
  const Plan plan = make_plan(shape_of(product, tile), tile, machine_caches(), allowed_threads(max_threads),
                              tuned_budgets<T>());

  // Follow it.
  if (plan.partition.threads == 1) return run_on_this_thread(product, plan, set);
  run_on_threads(product, plan, set);
}

}  // namespace

template <class T>
void multiply_any(const Product<T>& request, int max_threads) {
  // The special cases: C is empty, or there is nothing to add to it.
  if (request.C.rows == 0 || request.C.cols == 0) return;
  if (request.alpha == Scalar<T>(0) || request.A.cols == 0) return scale(request.beta, request.C);
  // With a huge or tiny alpha, A B may overflow although alpha A B does not: see range.h. Products of halves
  // are summed in float, and cannot overflow.
  if constexpr (!kConverted<T>) {
    if (!is_usual_alpha(request.alpha) && needs_extended_range(request))
      return multiply_in_extended_range(request);
    // A thin product that fits in L2 has no use for a plan.
    if (multiply_unblocked(request, max_threads)) return;
  }

  multiply_by_plan(request, max_threads);
}

template <class T>
[[gnu::noinline, gnu::flatten]] void multiply(const Product<T>& product, int max_threads) {
  multiply_inline(product, max_threads);
}

#define INSTANTIATE(T)                                \
  template void multiply_any(const Product<T>&, int); \
  template void multiply(const Product<T>&, int);
GEMMLAB_FOR_ALL_TYPES(INSTANTIATE)
#undef INSTANTIATE

}  // namespace gemmlab
