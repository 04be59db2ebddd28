#include "multiply.h"

#include <cstdlib>

#include "five_loops.h"
#include "lib/cpu/base/machine.h"
#include "lib/cpu/base/once.h"
#include "lib/cpu/base/workspace.h"
#include "lib/cpu/threads/load_balance.h"
#include "lib/cpu/threads/thread_count.h"
#include "lib/cpu/threads/thread_pool.h"
#include "plan.h"
#include "range.h"
#include "tuned_blocks.h"

namespace gemmlab {
namespace {

template <class T>
void scale(Scalar<T> beta, Matrix<T> C) {
  if (beta == Scalar<T>(1)) return;
  for (Index j = 0; j < C.cols; ++j) {
    for (Index i = 0; i < C.rows; ++i) C(i, j) = beta == Scalar<T>(0) ? T(0) : T(beta * C(i, j));
  }
}

template <class T>
[[gnu::flatten]] void run_part(const Product<T>& part, const Plan& plan, const InstructionSet& set) {
  using Sum = Scalar<T>;
  const Index elements = plan.buffer_size();
  Sum* buffer = elements > 0 ? static_cast<Sum*>(thread_workspace(elements * sizeof(Sum))) : nullptr;
  if (buffer || elements == 0) return run_plan(part, plan, set, buffer);
  // Out of memory. A tile's worth of each matrix fits the reserve, and the sums keep their order.
  const Reserve reserve;
  run_plan(part, with_least_memory(plan, set.kernels<T>().shape), set, static_cast<Sum*>(Reserve::data()));
}

constinit Lag lately;

// Parts of C share nothing, so no sum's order depends on the number of threads, or on who does which piece.
template <class T>
void run_on_threads(const Product<T>& product, const Plan& plan, const InstructionSet& set) {
  // Pieces read more of A and B twice, so they are only for when the threads are not equally fast.
  const bool divisible = plan.part.pieces > 1;
  const int pieces = lately.is_large() ? plan.part.pieces : 1;
  Race race;
  parallel_for(plan.part.threads, pieces, [&](int thread, int piece) {
    const Region part = plan.part.of_thread(thread, product.C.rows, product.C.cols);
    const auto [i, j, rows, cols] = piece_of(part, piece, pieces, set.kernels<T>().shape);
    if (cols > 0) run_part(product.block(i, j, rows, cols), plan, set);
    if (divisible && piece == 0) race.finish(rows * cols);
  });
  if (divisible) lately.record(race.lag(plan.part.threads));
}

}  // namespace

template <class T>
void multiply_by_plan(const Product<T>& request, int max_threads) {
  if (request.C.rows == 0 || request.C.cols == 0) return;
  if (request.alpha == Scalar<T>(0) || request.A.cols == 0) return scale(request.beta, request.C);
  if constexpr (!kConverted<T>) {  // no sum of products of halves can leave the range of a float
    if (needs_extended_range(request)) return multiply_in_extended_range(request);
  }

  const InstructionSet& set = chosen_instruction_set();
  const TileShape& tile = set.kernels<T>().shape;
  const Product<T> product = should_transpose(shape_of(request, tile), tile) ? request.transposed() : request;
  static constinit Once<std::optional<Rooms>> tuning;
  const std::optional<Rooms>& tuned =
      tuning.get([] { return tuned_rooms(precision_of<T>(), chosen_instruction_set().kernels<T>().shape); });
  const Plan plan =
      make_plan(shape_of(product, tile), tile, machine_caches(), allowed_threads(max_threads), tuned);
  if (plan.part.threads == 1) return run_part(product, plan, set);

  run_on_threads(product, plan, set);
}

#define INSTANTIATE(T) template void multiply_by_plan(const Product<T>&, int);
GEMMLAB_FOR_ALL_TYPES(INSTANTIATE)

}  // namespace gemmlab
