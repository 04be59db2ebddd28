// New idea: the INT8 tensor cores are twenty times as fast as the FP64 ones. Scale A and B to integers,
// multiply those modulo 14 small numbers, and rebuild each entry from its residues.
// Small products stay with `tuned`.
// Lesson: docs/past_the_peak.md. Run: make cuda && ./test_gemm cuda/tuned cuda/residue --sizes 4K,8K,16K
#include <gemmlab/cuda.h>
#include <gemmlab/kernel.h>

#include <utility>

#include "wrapper/wrapper.h"

gemmlab::Method kernel_method() { return gemmlab::Method::kEffective; }

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  // The workspace is kept for the next call. It leaves room for rival kernels' copies of the matrices.
  static void* workspace = nullptr;
  static std::size_t bytes = 0, wanted = 0;
  if (const std::size_t most = gemmlab::cuda::residue_workspace_bytes(C.rows, C.cols, A.cols);
      most != wanted) {
    std::size_t free = 0, total = 0;
    CHECK_CUDA(cudaFree(std::exchange(workspace, nullptr)));
    CHECK_CUDA(cudaMemGetInfo(&free, &total));
    bytes = std::min(wanted = most, free / 2);
    CHECK_CUDA(cudaMalloc(&workspace, bytes));
  }
  CHECK_CUDA(gemmlab::cuda::gemm_residue(alpha, A, B, beta, C, workspace, bytes));
}
