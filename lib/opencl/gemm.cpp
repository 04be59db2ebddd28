// The public calls: check the arguments, and forget their types.
#include <cmath>

#include "lib/common/batch_overlap.h"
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
  // In doubles, which cannot overflow, and are exact at the size of any buffer.
  double lowest = double(x.offset), highest = lowest;
  for (const auto& [length, stride] :
       {std::pair(x.rows, x.row_stride), {x.cols, x.col_stride}, {count, x.batch_stride}})
    (stride < 0 ? lowest : highest) += double(length - 1) * double(stride);
  require(lowest >= 0 && (highest + 1) * double(element_bytes) <= double(bytes), name,
          "does not fit in its buffer");
}

void multiply(Product product, Index element_bytes, cl_command_queue queue, cl_event* done) {
  auto& [precision, alpha, beta, a, b, c, A, Bt, C, count] = product;
  require(std::min({C.rows, C.cols, A.cols, count}) >= 0, "a size", "is negative");
  require(A.rows == C.rows && Bt.rows == C.cols && A.cols == Bt.cols, "the shapes of A, B and C",
          "do not fit together");
  if (alpha == 0.0 || A.cols == 0) {
    alpha = 0;
    A.cols = Bt.cols = 0;
    a = b = c;
  }
  if (C.rows == 0 || C.cols == 0 || (alpha == 0.0 && beta == 1.0)) count = 0;
  if (count > 0) {
    require_inside("C", c, C, count, element_bytes);
    require(!overlaps_itself({C.rows, C.row_stride}, {C.cols, C.col_stride}), "C", "overlaps itself");
  }
  if (count > 0 && A.cols > 0) {
    require_inside("A", a, A, count, element_bytes);
    require_inside("B", b, Bt, count, element_bytes);
  }
  // The kernels write C fastest by columns.
  const bool by_rows = C.cols > 1 && (C.rows == 1 || std::abs(C.col_stride) < std::abs(C.row_stride));
  queue_product(by_rows ? product.transposed() : product, queue, done);
}

}  // namespace

template <class T>
void gemm_batched(Scalar<T> alpha, In<T> A, In<T> B, Scalar<T> beta, Matrix<T> C, Index c_batch_stride,
                  Index count, cl_command_queue queue, cl_event* done) {
  multiply({precision_of<T>(), alpha, beta, A.first.buffer, B.first.buffer, C.buffer, view_of(A),
            view_of(B).transposed(), view_of<T>({C, c_batch_stride}), count},
           sizeof(T), queue, done);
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
