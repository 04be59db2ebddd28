// Right, though it looks wrong: all threads write one flag, threads outside C read what nobody has written, a
// spare warp leaves at once, and threads return after the last barrier.
#include "gpu/cuda/tiles.cuh"

constexpr int kSide = 8;

__shared__ double scale;

struct Sum {
  double value = 0;
};

__global__ void kernel(double alpha, Matrix<const double> A, Matrix<const double> B, double beta,
                       Matrix<double> C) {
  __shared__ struct { double a[kSide][kSide], b[kSide][kSide]; } tiles;
  narrow_to_block<kSide, kSide>(A, B, C);
  const int i = threadIdx.x, j = threadIdx.y;
  if (j >= kSide) return;
  scale = alpha;
  Sum sums[1];
  double& sum = sums[0].value;
  for (Index first = 0; first < A.cols; first += kSide) {
    if (has_entry(A, i, first + j)) tiles.a[j][i] = A(i, first + j);
    if (has_entry(B, first + i, j)) tiles.b[j][i] = B(first + i, j);
    __syncthreads();
    for (int p = 0; p < min(Index{kSide}, A.cols - first); ++p) sum += tiles.a[p][i] * tiles.b[j][p];
    __syncthreads();
  }
  __syncthreads();
  if (!has_entry(C, i, j)) return;
  update(C, i, j, scale * sum, beta);
}

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  kernel<<<blocks_for<kSide, kSide>(C), dim3(kSide, kSide + 4)>>>(alpha, A, B, beta, C);
}
