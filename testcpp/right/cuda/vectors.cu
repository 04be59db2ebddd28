// On floats: three stages in dynamic shared memory, filled by PTX's cp.async and read as float4.
#include <gemmlab/kernel.h>

constexpr int kSide = 16, kStages = 3, kPadding = 4;

struct Stage {
  float a[kSide][kSide + kPadding], b[kSide][kSide + kPadding];  // each along k
};

union Four {
  float4 whole;
  float each[4];
};

__device__ Four load_four(const float& first) {
  Four four;
  asm volatile("ld.shared.v4.f32 {%0, %1, %2, %3}, [%4];"
               : "=f"(four.each[0]), "=f"(four.each[1]), "=f"(four.each[2]), "=f"(four.each[3])
               : "r"(unsigned(__cvta_generic_to_shared(&first)))
               : "memory");
  return four;
}

__device__ void start_copy(float& to, Matrix<const float> X, Index i, Index p) {
  const bool inside = i < X.rows && p < X.cols;
  asm volatile(
      "cp.async.ca.shared.global [%0], [%1], %2, %3;\n" ::"r"(unsigned(__cvta_generic_to_shared(&to))),
      "l"(inside ? &X(i, p) : X.data), "n"(4), "r"(inside ? 4 : 0)
      : "memory");
}

template <int Stages>
__global__ void kernel(float alpha, Matrix<const float> A, Matrix<const float> B, float beta,
                       Matrix<float> C) {
  extern __shared__ __align__(16) unsigned char memory[];
  Stage* stages = reinterpret_cast<Stage*>(memory);
  const int x = threadIdx.x, y = threadIdx.y;
  const Index i = blockIdx.x * kSide + x, j = blockIdx.y * kSide + y;
  const auto start_filling = [&](Index step) {
    start_copy(stages[step % Stages].a[x][y], A, i, step * kSide + y);
    start_copy(stages[step % Stages].b[y][x], B.transposed(), j, step * kSide + x);
    asm volatile("cp.async.commit_group;");
  };
  for (int step = 0; step < Stages - 1; ++step) start_filling(step);
  float sum = 0;
  for (Index step = 0; step * kSide < A.cols; ++step) {
    asm volatile("cp.async.wait_group %0;" ::"n"(Stages - 2));
    __syncthreads();
    start_filling(step + Stages - 1);
    for (int p = 0; p < kSide; p += 4) {
      const float4 a = *reinterpret_cast<float4*>(&stages[step % Stages].a[x][p]);
      const Four b = load_four(stages[step % Stages].b[y][p]);
      sum += a.x * b.each[0] + a.y * b.each[1] + a.z * b.whole.z + a.w * b.whole.w;
    }
  }
  if (i < C.rows && j < C.cols) C(i, j) = alpha * sum + (beta == 0 ? 0 : beta * C(i, j));
}

void gemm(float alpha, Matrix<const float> A, Matrix<const float> B, float beta, Matrix<float> C) {
  if (C.rows == 0 || C.cols == 0) return;
  const dim3 grid(ceil_div(C.rows, kSide), ceil_div(C.cols, kSide));
  kernel<kStages><<<grid, dim3(kSide, kSide), kStages * sizeof(Stage)>>>(alpha, A, B, beta, C);
}
