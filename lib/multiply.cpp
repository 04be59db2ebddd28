#include "multiply.h"

#include <cstdlib>

#include "five_loops.h"
#include "machine.h"
#include "plan.h"
#include "thread_pool.h"
#include "workspace.h"

namespace gemmlab {
namespace {

template <class T>
void scale(T beta, Matrix<T> C) {
  if (beta == T(1)) return;
  for (Index j = 0; j < C.cols; ++j) {
    for (Index i = 0; i < C.rows; ++i) C(i, j) = beta == T(0) ? T(0) : beta * C(i, j);
  }
}

// Out of memory. One panel of each operand fits the reserve, and the sums keep their order.
template <class T>
[[gnu::noinline]] void run_in_reserve(const Product<T>& part, Plan plan, const Kernels<T>& kernels) {
  plan.mc = kernels.shape.mr;
  plan.nc = kernels.shape.nr;
  const Reserve reserve;
  five_loops(part, plan, kernels, static_cast<T*>(Reserve::data()));
}

template <class T>
[[gnu::flatten]] void run_part(const Product<T>& part, const Plan& plan, const Kernels<T>& kernels) {
  const Index elements = plan.packed_a_size() + plan.packed_b_size();
  T* buffer = elements > 0 ? static_cast<T*>(thread_workspace(elements * sizeof(T))) : nullptr;
  if (elements > 0 && !buffer) return run_in_reserve(part, plan, kernels);
  five_loops(part, plan, kernels, buffer);
}

}  // namespace

template <class T>
void multiply(const Product<T>& product, int max_threads) {
  // The kernels' vectors run down the columns of C.
  const bool by_rows = std::abs(product.C.col_stride) < std::abs(product.C.row_stride);
  if (by_rows) return multiply(product.transposed(), max_threads);
  const auto& [alpha, A, B, beta, C] = product;
  if (C.rows == 0 || C.cols == 0) return;
  if (alpha == T(0) || A.cols == 0) return scale(beta, C);

  const Kernels<T>& kernels = chosen_instruction_set().kernels<T>();
  const Machine& machine = this_machine();
  const std::uintptr_t a_offsets = reinterpret_cast<std::uintptr_t>(A.data) | A.col_stride * sizeof(T);
  const bool a_aligned = (a_offsets & (kernels.shape.lanes * sizeof(T) - 1)) == 0;
  const Shape shape{C.rows,       C.cols,       A.cols,       A.row_stride,
                    A.col_stride, B.row_stride, B.col_stride, a_aligned};
  const Plan plan =
      make_plan(shape, kernels.shape, machine.caches, max_threads > 0 ? max_threads : machine.threads);
  if (plan.threads == 1) return run_part(product, plan, kernels);

  // Parts of C share nothing, so no thread waits for another, and no sum's order depends on their number.
  const Index parts_down = ceil_div(C.rows, plan.part_rows), parts_across = ceil_div(C.cols, plan.part_cols);
  parallel_for(parts_down * parts_across, plan.threads, [&](Index part) {
    const Index i = part % parts_down * plan.part_rows, j = part / parts_down * plan.part_cols;
    run_part(product.block(i, j, plan.part_rows, plan.part_cols), plan, kernels);
  });
}

template void multiply(const Product<double>&, int);

}  // namespace gemmlab
