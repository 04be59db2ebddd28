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

template <class T>
void run_part(const Product<T>& part, const Plan& plan, const Kernels<T>& kernels) {
  const Index elements = plan.packed_a_size() + plan.packed_b_size();
  if (elements == 0) return five_loops<T>(part, plan, kernels, nullptr);
  if (void* buffer = thread_workspace(elements * sizeof(T))) {
    return five_loops(part, plan, kernels, static_cast<T*>(buffer));
  }
  // Out of memory. One panel of each operand fits the reserve, and the same kc gives the same bits.
  Plan frugal = plan;
  frugal.mc = kernels.shape.mr;
  frugal.nc = kernels.shape.nr;
  const Reserve reserve;
  five_loops(part, frugal, kernels, static_cast<T*>(reserve.data()));
}

}  // namespace

template <class T>
void multiply(const Product<T>& request, int max_threads) {
  // The kernels' vectors run down the columns of C.
  const bool by_rows = std::abs(request.C.col_stride) < std::abs(request.C.row_stride);
  const Product<T> product = by_rows ? request.transposed() : request;
  const auto& [alpha, A, B, beta, C] = product;
  if (C.rows == 0 || C.cols == 0) return;
  if (alpha == T(0) || A.cols == 0) return scale(beta, C);

  const Kernels<T>& kernels = chosen_instruction_set().kernels<T>();
  const Machine& machine = this_machine();
  const Shape shape{C.rows, C.cols, A.cols, A.row_stride, A.col_stride, B.row_stride, B.col_stride};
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
