// New idea: the 32 threads of a warp differ in threadIdx.x and load together. Let them run down a column, and
// their loads merge into a few wide ones.
// Lesson: docs/cuda.md. Run: make cuda && ./test_gemm cuda/naive cuda/coalesced
#include "tiles.cuh"

constexpr int kTile = 32;

__global__ void kernel(double alpha, Matrix<const double> A, Matrix<const double> B, double beta,
                       Matrix<double> C) {
  // Exercise: start from the naive kernel, and make a warp read neighbouring entries of A.
  narrow_to_block<kTile, kTile>(A, B, C);
  const int i = threadIdx.x, j = threadIdx.y;  // the only change
  if (!has_entry(C, i, j)) return;
  double sum = 0;
  for (Index p = 0; p < A.cols; ++p) sum += A(i, p) * B(p, j);
  update(C, i, j, alpha * sum, beta);
}

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  kernel<<<blocks_for<kTile, kTile>(C), dim3(kTile, kTile)>>>(alpha, A, B, beta, C);
}
