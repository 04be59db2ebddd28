// libgemmlab_opencl: GEMM on any OpenCL 1.2 device, for cl_half, float, double, std::complex<float> and
// std::complex<double>.
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif
#include <gemmlab/operand.h>
#include <gemmlab/tuning.h>

#include <complex>
#include <stdexcept>

#pragma GCC visibility push(default)
namespace gemmlab::opencl {

// A view of a matrix in a buffer. The offset and the strides count elements.
template <class T>
struct Matrix {
  cl_mem buffer;
  Index offset, rows, cols, row_stride, col_stride;

  Matrix transposed() const { return {buffer, offset, cols, rows, col_stride, row_stride}; }
};

template <class T>
Matrix<T> column_major(cl_mem buffer, Index rows, Index cols, Index leading_dimension, Index offset = 0) {
  return {buffer, offset, rows, cols, 1, leading_dimension};
}

template <class T>
Matrix<T> row_major(cl_mem buffer, Index rows, Index cols, Index leading_dimension, Index offset = 0) {
  return {buffer, offset, rows, cols, leading_dimension, 1};
}

// A or B. A plain view converts to one.
template <class T>
struct Operand {
  Operand(Matrix<T> first, Index batch_stride = 0, bool conjugate = false)
      : first(first), batch_stride(batch_stride), conjugate(conjugate) {}

  Matrix<T> first;
  Index batch_stride;  // elements from one matrix of a batch to the next; 0 uses the same one throughout
  bool conjugate;
};

template <class T>
Operand<T> conjugated(Matrix<T> matrix) {
  return {matrix, 0, true};
}

// T is deduced from C alone.
template <class T>
struct Input {
  using Type = Operand<T>;
};
template <class T>
using In = typename Input<T>::Type;

// What the calls throw. Bad arguments give CL_INVALID_VALUE, with nothing queued.
struct Error : std::runtime_error {
  Error(cl_int status, const std::string& cause) : std::runtime_error(cause), status(status) {}
  cl_int status;
};

// Queues `count` products C = alpha A B + beta C. The views may have any strides, and C must not overlap
// A, B or itself. Products whose Cs overlap take effect in order. alpha = 0 never reads A or B, and beta = 0
// never reads C. If `done` is given, it gets an event that completes when C is ready, which the caller
// releases.
template <class T>
void gemm_batched(Scalar<T> alpha, In<T> A, In<T> B, Scalar<T> beta, Matrix<T> C, Index c_batch_stride,
                  Index count, cl_command_queue queue, cl_event* done = nullptr);

template <class T>
void gemm(Scalar<T> alpha, In<T> A, In<T> B, Scalar<T> beta, Matrix<T> C, cl_command_queue queue,
          cl_event* done = nullptr) {
  gemm_batched<T>(alpha, A, B, beta, C, 0, 1, queue, done);
}

// Lets go of the compiled kernels and the workspaces, and so of their contexts. Later calls read the tuning
// files afresh.
void release_resources();

// For the tuner: the parameters of the kernel that such products get. It has none if they are too small.
template <class T>
tuning::Space tuning_space(cl_command_queue queue, Index m, Index n, Index k, Index count = 1);

}  // namespace gemmlab::opencl
#pragma GCC visibility pop
