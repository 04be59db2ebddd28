// cuda::pipeline hands two stages from the copies to the arithmetic, with no __syncthreads in the loop.
#include <cooperative_groups.h>

#include <cuda/pipeline>

#include "gpu/cuda/tiles.cuh"

constexpr int kSide = 8;

#pragma nv_diag_suppress static_var_with_dynamic_init
__global__ void kernel(double alpha, Matrix<const double> A, Matrix<const double> B, double beta,
                       Matrix<double> C) {
  __shared__ double a[2][kSide][kSide], b[2][kSide][kSide];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  auto pipeline = cuda::make_pipeline(cooperative_groups::this_thread_block(), &state);
  narrow_to_block<kSide, kSide>(A, B, C);
  const int i = threadIdx.x, j = threadIdx.y;
  const auto fetch = [&](double& to, Matrix<const double> X, Index row, Index col) {
    has_entry(X, row, col) ? void(cuda::memcpy_async(&to, &X(row, col), sizeof to, pipeline)) : void(to = 0);
  };
  const auto produce = [&](Index step) {
    pipeline.producer_acquire();
    fetch(a[step % 2][j][i], A, i, step * kSide + j);
    fetch(b[step % 2][j][i], B, step * kSide + i, j);
    pipeline.producer_commit();
  };
  double sum = 0;
  produce(0);
  for (Index step = 0; step * kSide < A.cols; ++step) {
    produce(step + 1);
    pipeline.consumer_wait();
    for (int p = 0; p < kSide; ++p) sum += a[step % 2][p][i] * b[step % 2][j][p];
    pipeline.consumer_release();
  }
  update(C, i, j, alpha * sum, beta);
}

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  kernel<<<blocks_for<kSide, kSide>(C), dim3(kSide, kSide)>>>(alpha, A, B, beta, C);
}
