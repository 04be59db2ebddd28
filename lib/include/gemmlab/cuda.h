// libgemmlab_cuda: GEMM on NVIDIA GPUs, for __half, float, double, std::complex<float> and
// std::complex<double>.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime_api.h>
#include <gemmlab/operand.h>

#include <complex>
#include <cstddef>

#pragma GCC visibility push(default)
namespace gemmlab::cuda {

using gemmlab::In, gemmlab::Operand, gemmlab::Scalar;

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
