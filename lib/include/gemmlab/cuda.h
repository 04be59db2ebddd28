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
// Products whose Cs overlap take effect in order.
// Returns cudaErrorInvalidValue, with nothing queued, if the shapes do not fit together or C overlaps itself.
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

// Which way gemm_residue() went.
struct ResidueReport {
  enum class Path {
    kResidues,
    kFp64ForCard,       // it is not a Hopper
    kFp64ForShape,      // residues would be slower
    kFp64ForWorkspace,  // they would be slower in so little memory
    kFp64ForAccuracy,   // the operands could not be certified
  };
  Path path = Path::kFp64ForShape;
  int moduli = 0, strassen_levels = 0;
  Index pieces = 0;
};

// The same product as gemm(), to the same componentwise error bound, from INT8 residues where that is faster
// and can be certified. It uses no memory for them but the `workspace` on the device, and works in pieces if
// that is small. It waits for the stream once, to read the certificate, so it cannot be captured in a graph.
[[nodiscard]] cudaError_t gemm_residue(double alpha, Matrix<const double> A, Matrix<const double> B,
                                       double beta, Matrix<double> C, void* workspace,
                                       std::size_t workspace_bytes, ResidueReport* report = nullptr,
                                       cudaStream_t stream = nullptr);

// The most workspace that gemm_residue() can use for an m x k by k x n product; 0 if it would use none.
std::size_t residue_workspace_bytes(Index m, Index n, Index k);

}  // namespace gemmlab::cuda
#pragma GCC visibility pop
