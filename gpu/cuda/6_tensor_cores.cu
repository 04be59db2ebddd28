// New idea: one instruction has a whole warp multiply a 16 x 4 matrix by a 4 x 8 one.
// The pipeline is unchanged.
// Lesson: docs/cuda.md. Run: make cuda && ./test_gemm cuda/pipeline cuda/tensor_cores
#include "pipeline.cuh"

// With g = lane / 4 and t = lane % 4, a lane holds A(g, t) and A(g + 8, t); B(t, g);
// and C(g, 2t), C(g, 2t + 1), C(g + 8, 2t) and C(g + 8, 2t + 1).
__device__ void multiply_add(double (&c)[4], double a_upper, double a_lower, double b) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
      : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
      : "d"(a_upper), "d"(a_lower), "d"(b));
#elif __CUDA_ARCH__ >= 800  // eight rows at a time
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%4}, {%6}, {%0,%1};"
      "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2,%3}, {%5}, {%6}, {%2,%3};"
      : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
      : "d"(a_upper), "d"(a_lower), "d"(b));
#endif
}

// Each of the eight warps has 64 x 32 of the block's tile: 4 x 4 of the instruction's.
struct WarpTile {
  const int top = threadIdx.x / 32 % 2 * 64, left = threadIdx.x / 64 * 32;
  const int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
  double sums[4][4][4] = {};

  __device__ void add(const Stage& stage) {
#pragma unroll
    for (int p = 0; p < kDepth; p += 4) {
      for (int m = 0; m < 4; ++m) {
        const double* a = &stage.a[p + t][top + 16 * m + g];
        for (int n = 0; n < 4; ++n) multiply_add(sums[m][n], a[0], a[8], stage.b[left + 8 * n + g][p + t]);
      }
    }
  }

  __device__ void write(double alpha, double beta, Matrix<double> C) const {
#pragma unroll
    for (int e = 0; e < 64; ++e) {
      const int m = e / 16, n = e / 4 % 4, i = e / 2 % 2, j = e % 2;
      update(C, top + 16 * m + 8 * i + g, left + 8 * n + 2 * t + j, alpha * sums[m][n][2 * i + j], beta);
    }
  }
};

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  require_compute_capability(80);
  pipelined_kernel<WarpTile><<<blocks_for<kTile, kTile>(C), kThreads>>>(alpha, A, B, beta, C);
}
