// A three-dimensional grid shares out k, and adds into a workspace with atomics. A second kernel updates C.
#include "gpu/cuda/tiles.cuh"

constexpr int kSide = 8, kSlices = 3;

template <class T>
__global__ void add_slice(Matrix<const T> A, Matrix<const T> B, T* sums) {
  const Index i = blockIdx.x * kSide + threadIdx.x, j = blockIdx.y * kSide + threadIdx.y;
  if (i >= A.rows || j >= B.cols) return;
  T sum = 0;
  for (Index p = blockIdx.z; p < A.cols; p += gridDim.z) sum += __ldg(&A(i, p)) * B(p, j);
  atomicAdd(&sums[j * A.rows + i], sum);
}

__global__ void finish(double alpha, const double* sums, double beta, Matrix<double> C, int step = 1) {
  const Index entry = (blockIdx.x * blockDim.x + threadIdx.x) * step;
  if (entry < C.rows * C.cols) update(C, entry % C.rows, entry / C.rows, alpha * sums[entry], beta);
}

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  const Index entries = C.rows * C.cols;
  if (entries == 0) return;
  double* sums = nullptr;
  cudaMalloc(&sums, entries * sizeof(double));
  cudaMemset(sums, 0, entries * sizeof(double));
  const dim3 grid(ceil_div(C.rows, kSide), ceil_div(C.cols, kSide), kSlices);
  add_slice<<<grid, dim3(kSide, kSide)>>>(A, B, sums);
  finish<<<ceil_div(entries, 64), 64>>>(alpha, sums, beta, C);
  cudaFree(sums);
}
