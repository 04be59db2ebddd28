// In half precision, by three ways that take turns along k: wmma on halves, wmma on the two bfloat16s that
// make up each half, and PTX's mma.
#include <cuda_bf16.h>
#include <mma.h>

#include "testcpp/plugin/call.h"

using namespace nvcuda;

constexpr int kSide = 16;
using Sums = wmma::fragment<wmma::accumulator, kSide, kSide, kSide, float>;

// A by rows and B by columns, so that both lie along k.
template <class T>
__device__ void add_product(Sums& sums, const T* a, const T* b) {
  wmma::fragment<wmma::matrix_a, kSide, kSide, kSide, T, wmma::row_major> a_part;
  wmma::fragment<wmma::matrix_b, kSide, kSide, kSide, T, wmma::col_major> b_part;
  wmma::load_matrix_sync(a_part, a, kSide);
  wmma::load_matrix_sync(b_part, b, kSide);
  wmma::mma_sync(sums, a_part, b_part, sums);
}

// The places are those of the figures for mma.m16n8k16 in NVIDIA's PTX manual.
__device__ void add_by_ptx(float (&c)[4], const half (*a)[kSide], const half (*b)[kSide]) {
  const int g = threadIdx.x / 4, t = threadIdx.x % 4;
  const auto pair = [](const half& first) { return *reinterpret_cast<const unsigned*>(&first); };
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, "
      "%1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(pair(a[g][2 * t])), "r"(pair(a[g + 8][2 * t])), "r"(pair(a[g][2 * t + 8])),
        "r"(pair(a[g + 8][2 * t + 8])), "r"(pair(b[g][2 * t])), "r"(pair(b[g][2 * t + 8])));
}

__global__ void kernel(float alpha, Matrix<const half> A, Matrix<const half> B, float beta, Matrix<half> C) {
  __shared__ alignas(32) half halves[2][kSide][kSide];
  __shared__ alignas(32) __nv_bfloat16 brains[2][2][kSide * kSide];
  __shared__ alignas(32) float result[kSide][kSide];
  const Index top = blockIdx.x * kSide, left = blockIdx.y * kSide;
  const Matrix<const half> operands[] = {A.block(top, 0, kSide, A.cols),
                                         B.transposed().block(left, 0, kSide, A.cols)};
  Sums sums;
  wmma::fill_fragment(sums, 0.0F);
  float more[2][4] = {};
  for (Index step = 0; step * kSide < A.cols; ++step) {
    for (int entry = threadIdx.x; entry < 2 * kSide * kSide; entry += warpSize) {
      const int which = entry / (kSide * kSide), i = entry / kSide % kSide, p = entry % kSide;
      const Matrix<const half>& X = operands[which];
      const float value = i < X.rows && step * kSide + p < X.cols ? __half2float(X(i, step * kSide + p)) : 0;
      halves[which][i][p] = __float2half(value);
      const __nv_bfloat16 high = brains[which][0][i * kSide + p] = __float2bfloat16(value);
      brains[which][1][i * kSide + p] = __float2bfloat16(value - __bfloat162float(high));
    }
    __syncwarp();
    if (step % 3 == 0) add_product(sums, halves[0][0], halves[1][0]);
    for (int part = 0; part < 4 && step % 3 == 1; ++part)
      add_product(sums, brains[0][part / 2], brains[1][part % 2]);
    for (int side = 0; side < 2 && step % 3 == 2; ++side)
      add_by_ptx(more[side], halves[0], halves[1] + 8 * side);
    __syncwarp();
  }
  wmma::store_matrix_sync(result[0], sums, kSide, wmma::mem_row_major);
  __syncwarp();
  for (int entry = 0; entry < 8; ++entry) {
    const int i = threadIdx.x / 4 + entry / 2 % 2 * 8, j = entry / 4 * 8 + threadIdx.x % 4 * 2 + entry % 2;
    if (top + i >= C.rows || left + j >= C.cols) continue;
    half& c = C(top + i, left + j);
    c = __float2half(alpha * (result[i][j] + more[entry / 4][entry % 4]) +
                     (beta == 0 ? 0 : beta * __half2float(c)));
  }
}

void lab::launch(const Call& call) {
  if (call.precision != Precision::kHalf || call.batch > 1)
    throw Stop(Outcome::kUnsupported, "it takes one product of halves");
  if (call.c.rows == 0 || call.c.cols == 0) return;
  const dim3 grid(ceil_div(call.c.rows, kSide), ceil_div(call.c.cols, kSide));
  kernel<<<grid, 32>>>(call.alpha[0], call.a.matrix<const half>(), call.b.matrix<const half>(), call.beta[0],
                       call.c.matrix<half>());
}
