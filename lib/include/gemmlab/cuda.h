// libgemmlab_cuda: GEMM on NVIDIA GPUs, for __half, float, double, std::complex<float> and
// std::complex<double>.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime_api.h>
#include <gemmlab/matrix.h>

#include <complex>
#include <cstddef>
#include <type_traits>

#pragma GCC visibility push(default)
namespace gemmlab::cuda {

// A or B. A plain view converts to one.
template <class T>
struct Operand {
  Operand(Matrix<const T> first, Index batch_stride = 0, bool conjugate = false)
      : first(first), batch_stride(batch_stride), conjugate(conjugate) {}
  Operand(Matrix<T> first) : Operand(Matrix<const T>(first)) {}

  Matrix<const T> first;
  Index batch_stride;  // elements from one matrix of a batch to the next; 0 uses the same one throughout
  bool conjugate;
};

// T is deduced from C alone. These are plain members so that every compiler mangles the calls' names alike.
template <class T>
struct Types {
  using Scalar = std::conditional_t<std::is_same_v<T, __half>, float, T>;  // of alpha and beta
  using In = Operand<T>;
};
template <class T>
using Scalar = typename Types<T>::Scalar;
template <class T>
using In = typename Types<T>::In;

// `count` products C = alpha A B + beta C on the current device's memory, queued on `stream`.
// The views may have any strides. alpha = 0 never reads A or B, and beta = 0 never reads C.
// Returns cudaErrorInvalidValue, with nothing queued, if the shapes do not fit together.
template <class T>
[[nodiscard]] cudaError_t gemm_batched(Scalar<T> alpha, In<T> A, In<T> B, Scalar<T> beta, Matrix<T> C,
                                       Index c_batch_stride, Index count, cudaStream_t stream = nullptr);

template <class T>
[[nodiscard]] cudaError_t gemm(Scalar<T> alpha, In<T> A, In<T> B, Scalar<T> beta, Matrix<T> C,
                               cudaStream_t stream = nullptr) {
  return gemm_batched<T>(alpha, A, B, beta, C, 0, 1, stream);
}

// One product on row-major or column-major matrices in host memory, of any size. Tiles are copied while
// others are multiplied, fastest from pinned memory. It returns when C is complete. It takes at most
// `memory_cap` bytes for tiles on the device; 0 allows most of what is free.
template <class T>
[[nodiscard]] cudaError_t gemm_host(Scalar<T> alpha, In<T> A, In<T> B, Scalar<T> beta, Matrix<T> C,
                                    std::size_t memory_cap = 0);

}  // namespace gemmlab::cuda
#pragma GCC visibility pop
