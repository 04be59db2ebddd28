// Two blocks add to each tile by compare-and-swap. A counter tells which comes last, and that one updates C.
#include "gpu/cuda/tiles.cuh"

constexpr int kSide = 8, kSlices = 2;

__device__ void add_by_swapping(double* sum, double value) {
  auto* bits = reinterpret_cast<unsigned long long*>(sum);
  unsigned long long seen = *bits, guess = 0;
  do {
    guess = seen;
    seen = atomicCAS(bits, guess, __double_as_longlong(__longlong_as_double(guess) + value));
  } while (seen != guess);
}

__global__ void kernel(double alpha, Matrix<const double> A, Matrix<const double> B, double beta,
                       Matrix<double> C, double* sums, unsigned* done) {
  __shared__ bool is_last;
  narrow_to_block<kSide, kSide>(A, B, C);
  const int i = threadIdx.x, j = threadIdx.y;
  double sum = 0;
  for (Index p = blockIdx.y; p < A.cols; p += kSlices) sum += entry_or_zero(A, i, p) * entry_or_zero(B, p, j);
  double* total = &sums[(blockIdx.x * kSide + j) * kSide + i];
  add_by_swapping(total, sum);
  __threadfence();
  __syncthreads();
  if (i == 0 && j == 0) is_last = atomicAdd(&done[blockIdx.x], 1) == kSlices - 1;
  __syncthreads();
  if (is_last) update(C, i, j, alpha * *static_cast<volatile double*>(total), beta);
}

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  const unsigned tiles = blocks_for<kSide, kSide>(C);
  const std::size_t sum_bytes = tiles * kSide * kSide * sizeof(double),
                    bytes = sum_bytes + tiles * sizeof(unsigned);
  char* workspace = nullptr;
  cudaMalloc(&workspace, bytes);
  cudaMemsetAsync(workspace, 0, bytes);
  kernel<<<dim3(tiles, kSlices), dim3(kSide, kSide), 0, 0>>>(alpha, A, B, beta, C, (double*)workspace,
                                                             (unsigned*)(workspace + sum_bytes));
  cudaFree(workspace);
}
