// The public calls: check the arguments, and forget their types.
#include <cmath>

#include "lib/common/gpu_arguments.h"
#include "product.h"

namespace gemmlab::opencl {
namespace {

void require(bool holds, const char* name, const char* fault) {
  if (!holds) throw Error(CL_INVALID_VALUE, std::string(name) + " " + fault);
}

template <class T>
View view_of(const Operand<T>& operand) {
  const Matrix<T>& x = operand.first;
  return {x.offset, x.rows, x.cols, x.row_stride, x.col_stride, operand.batch_stride, operand.conjugate};
}

void require_inside(const char* name, cl_mem buffer, const View& x, Index count, Index element_bytes) {
  std::size_t bytes = 0;
  require(clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr) == CL_SUCCESS, name,
          "has no buffer");
  // Doubles cannot overflow here, and are exact at the size of any buffer.
  double lowest = double(x.offset), highest = lowest;
  for (const auto& [length, stride] :
       {std::pair(x.rows, x.row_stride), {x.cols, x.col_stride}, {count, x.batch_stride}})
    (stride < 0 ? lowest : highest) += double(length - 1) * double(stride);
  require(lowest >= 0 && (highest + 1) * double(element_bytes) <= double(bytes), name,
          "does not fit in its buffer");
}

}  // namespace

template <class T>
void gemm_batched(Scalar<T> alpha, In<T> A, In<T> B, Scalar<T> beta, Matrix<T> C, Index c_batch_stride,
                  Index count, cl_command_queue queue, cl_event* done) {
  if (const char* fault = fault_in_shapes(A.first, B.first, C, count)) throw Error(CL_INVALID_VALUE, fault);
  drop_unused_terms(alpha, A.first, B.first);
  if (leaves_c_alone(alpha, beta, C, count)) count = 0;
  const bool has_terms = A.first.cols > 0;
  // A kernel needs valid buffers even for operands that it does not read.
  if (!has_terms) A.first.buffer = B.first.buffer = C.buffer;

  const Product product{precision_of<T>(),
                        alpha,
                        beta,
                        A.first.buffer,
                        B.first.buffer,
                        C.buffer,
                        view_of(A),
                        view_of(B).transposed(),
                        view_of<T>({C, c_batch_stride}),
                        count};
  if (count > 0) require_inside("C", product.c, product.C, count, sizeof(T));
  if (count > 0 && has_terms) {
    require_inside("A", product.a, product.A, count, sizeof(T));
    require_inside("B", product.b, product.Bt, count, sizeof(T));
  }
  // The kernels write C fastest by columns.
  queue_product(lies_by_rows(C) ? product.transposed() : product, queue, done);
}

template <class T>
tuning::Space tuning_space(cl_command_queue queue, Index m, Index n, Index k, Index count) {
  return space_of({precision_of<T>(), m, n, k, count}, queue);
}

#define GEMMLAB_INSTANTIATE(T)                                                               \
  template void gemm_batched<T>(Scalar<T>, In<T>, In<T>, Scalar<T>, Matrix<T>, Index, Index, \
                                cl_command_queue, cl_event*);                                \
  template tuning::Space tuning_space<T>(cl_command_queue, Index, Index, Index, Index);
GEMMLAB_INSTANTIATE(cl_half)
GEMMLAB_INSTANTIATE(float)
GEMMLAB_INSTANTIATE(double)
GEMMLAB_INSTANTIATE(std::complex<float>)
GEMMLAB_INSTANTIATE(std::complex<double>)

}  // namespace gemmlab::opencl
