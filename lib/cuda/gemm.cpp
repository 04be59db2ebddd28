// The call on device pointers: check, plan, find a workspace, launch.
#include "arguments.h"
#include "launch.h"
#include "workspace.h"

namespace gemmlab::cuda {
namespace {

// Planning takes as long as a small product, and callers tend to repeat a shape.
Plan remembered_plan(const Shape& shape, const Card& card) {
  thread_local Shape last_shape{};
  thread_local Card last_card{};
  thread_local Plan plan{};
  if (shape != last_shape || card != last_card) plan = make_plan(last_shape = shape, last_card = card);
  return plan;
}

template <class T>
cudaError_t multiply(const Product<T>& product, cudaStream_t stream) {
  Device device;
  GEMMLAB_TRY(current_device(device));
  Plan plan = device.pool ? remembered_plan(shape_of(product), device.card)
                          : make_plan(shape_of(product), device.card, /*may_split=*/false);
  Workspace workspace;
  if (plan.workspace_bytes > 0) {
    const cudaError_t status = workspace.take(plan.workspace_bytes, device.pool, stream);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();  // handled here, so the caller should not find it later
      plan = make_plan(shape_of(product), device.card, /*may_split=*/false);
    } else {
      GEMMLAB_TRY(status);
    }
  }
  const cudaError_t status =
      launch(plan.transpose ? product.transposed() : product, plan, device.card, workspace.data(), stream);
  GEMMLAB_TRY(workspace.give_back(stream));
  return status;
}

}  // namespace

template <class T>
cudaError_t gemm_batched(Scalar<T> alpha, In<T> A, In<T> B, Scalar<T> beta, Matrix<T> C, Index c_batch_stride,
                         Index count, cudaStream_t stream) {
  if (!has_valid_shapes(A.first, B.first, C, count)) return cudaErrorInvalidValue;
  drop_unused_terms(alpha, A.first, B.first);
  if (leaves_c_alone(alpha, beta, C, count)) return cudaSuccess;
  if (!is_usable(C.data) || (A.first.cols > 0 && !(is_usable(A.first.data) && is_usable(B.first.data))))
    return cudaErrorInvalidValue;

  const auto all = make_product<T>(alpha, A, B, beta, C, c_batch_stride, count);
  const Index together = products_per_launch(C, c_batch_stride, count);
  for (Index first = 0; first < count; first += together)
    GEMMLAB_TRY(multiply(all.members(first, std::min(together, count - first)), stream));
  return cudaSuccess;
}

#define GEMMLAB_INSTANTIATE(T)                                                                      \
  template cudaError_t gemm_batched<T>(Scalar<T>, In<T>, In<T>, Scalar<T>, Matrix<T>, Index, Index, \
                                       cudaStream_t);
GEMMLAB_FOR_EACH_PRECISION(GEMMLAB_INSTANTIATE)

}  // namespace gemmlab::cuda
