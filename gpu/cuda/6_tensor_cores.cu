// New idea: one instruction has a whole warp multiply a 16 x 4 matrix by a 4 x 8 one.
// The stages and the kernel's loop are those of 5_pipeline.cu. A WarpTile takes the ThreadTile's place.
// Lesson: docs/cuda.md. Run: make cuda && ./test_gemm cuda/pipeline cuda/tensor_cores
#include <cuda_pipeline.h>

#include "tiles.cuh"

constexpr int kTile = 128, kDepth = 8, kThreads = 256;

// The tiles of A and B that a block holds at one time, column after column. The 4 spare doubles shift each
// column onto other banks than its neighbours.
struct Stage {
  double a[kDepth][kTile + 4], b[kTile][kDepth + 4];
};

// It goes from global to shared memory without passing a register, and the thread does not wait for it.
__device__ void start_copy(double& to, Matrix<const double> X, Index i, Index j) {
  if (has_entry(X, i, j)) {
    __pipeline_memcpy_async(&to, &X(i, j), sizeof(double));
  } else {
    to = 0;
  }
}

// The copies of one stage are committed as one group, which can then be waited for.
__device__ void start_filling(Stage& stage, Matrix<const double> A, Matrix<const double> B, Index first) {
  const int a_row = threadIdx.x % kTile, b_row = threadIdx.x % kDepth;
#pragma unroll
  for (int done = 0; done < kTile * kDepth; done += kThreads) {
    const int a_col = done / kTile + threadIdx.x / kTile, b_col = done / kDepth + threadIdx.x / kDepth;
    start_copy(stage.a[a_col][a_row], A, a_row, first + a_col);
    start_copy(stage.b[b_col][b_row], B, first + b_row, b_col);
  }
  __pipeline_commit();
}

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

// The eight warps form a grid of 2 x 4, and each has 64 x 32 entries of the block's tile. One instruction
// updates 16 x 8 entries, an atom. So a warp has 4 x 4 atoms, and a lane has four entries of each.
struct WarpTile {
  static constexpr int kWarpsDown = 2, kRows = 64, kCols = 32;
  static constexpr int kAtomRows = 16, kAtomCols = 8, kAtomDepth = 4;
  static constexpr int kAtomsDown = kRows / kAtomRows, kAtomsAcross = kCols / kAtomCols;

  const int top = threadIdx.x / 32 % kWarpsDown * kRows, left = threadIdx.x / (32 * kWarpsDown) * kCols;
  const int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
  double sums[kAtomsDown][kAtomsAcross][4] = {};

  __device__ void add(const Stage& stage) {
#pragma unroll
    for (int p = 0; p < kDepth; p += kAtomDepth) {
      for (int down = 0; down < kAtomsDown; ++down) {
        const double* a = &stage.a[p + t][top + kAtomRows * down + g];
        for (int across = 0; across < kAtomsAcross; ++across)
          multiply_add(sums[down][across], a[0], a[8], stage.b[left + kAtomCols * across + g][p + t]);
      }
    }
  }

  __device__ void write(double alpha, double beta, Matrix<double> C) const {
#pragma unroll
    for (int entry = 0; entry < kAtomsDown * kAtomsAcross * 4; ++entry) {
      const int down = entry / (4 * kAtomsAcross), across = entry / 4 % kAtomsAcross;
      const int lower = entry / 2 % 2, right = entry % 2;  // which of the lane's four in that atom
      update(C, top + kAtomRows * down + 8 * lower + g, left + kAtomCols * across + 2 * t + right,
             alpha * sums[down][across][2 * lower + right], beta);
    }
  }
};

__global__ void __launch_bounds__(kThreads)
    kernel(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  __shared__ Stage stages[2];
  narrow_to_block<kTile, kTile>(A, B, C);
  WarpTile tile;
  start_filling(stages[0], A, B, 0);
  for (Index step = 0; step * kDepth < A.cols; ++step) {
    __pipeline_wait_prior(0);  // this thread's copies have landed
    __syncthreads();           // so have everyone's, and everyone is done with the other stage
    start_filling(stages[(step + 1) % 2], A, B, (step + 1) * kDepth);
    tile.add(stages[step % 2]);
  }
  tile.write(alpha, beta, C);
}

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  require_compute_capability(80);
  kernel<<<blocks_for<kTile, kTile>(C), kThreads>>>(alpha, A, B, beta, C);
}
