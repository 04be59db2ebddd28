// Products too large to check on the host, with sizes past 65,535 blocks and 2^31 elements, on each path.
// Halves keep them within 13 GB.
#include "cases.h"

namespace gemmlab::cuda::test {
namespace {

// A pattern with a prime period, so that an index which wraps at a power of two finds another value.
__host__ __device__ int pattern(Index position) { return position % 7 - 3; }

template <class T>
__global__ void fill(T* data, Index count) {
  for (Index e = blockIdx.x * blockDim.x + threadIdx.x; e < count; e += gridDim.x * blockDim.x)
    data[e] = pattern(e);
}

// All three are column-major and dense. The terms of a sum repeat with period 7.
template <class T>
__global__ void count_wrong(const T* c, Index m, Index n, Index k, Index count, float alpha,
                            unsigned* wrong) {
  for (Index e = blockIdx.x * blockDim.x + threadIdx.x; e < m * n * count; e += gridDim.x * blockDim.x) {
    const Index in_batch = e / (m * n), i = e % m, j = e / m % n;
    double sum = 0;
    for (Index p = 0; p < 7 && p < k; ++p) {
      sum += double(ceil_div(k - p, 7)) * pattern((in_batch * k + p) * m + i) *
             pattern((in_batch * n + j) * k + p);
    }
    if (!(fabs(float(c[e]) - alpha * sum) <= (k > 1000 ? 0.01 * fabs(alpha * sum) : 0))) atomicOr(wrong, 1);
  }
}

TEST(Huge, IndicesDoNotWrap) {
  constexpr Index kPast = (Index{1} << 31) + 77;
  const Index shapes[][4] = {
      {46'400, 46'400, 70, 1}, {kPast, 1, 1, 1},     {1, kPast, 1, 1}, {1, 1, kPast, 1},
      {kPast / 40, 40, 40, 1}, {9, 9, kPast / 9, 1}, {1, 1, 1, kPast}, {16, 16, 16, kPast / 256 + 1},
      {96, 96, 96, 240'000}};
  for (const auto& [m, n, k, count] : shapes) {
    const auto a = on_device<__half>(m * k * count), b = on_device<__half>(k * n * count),
               c = on_device<__half>(m * n * count);
    if (!a || !b || !c) GTEST_SKIP() << "the card has too little memory";
    const auto wrong = on_device<unsigned>(1);
    fill<<<4096, 256>>>(a.get(), m * k * count);
    fill<<<4096, 256>>>(b.get(), k * n * count);
    ASSERT_CUDA(cudaMemset(c.get(), 0xff, m * n * count * sizeof(__half)));
    ASSERT_CUDA(cudaMemset(wrong.get(), 0, sizeof(unsigned)));
    const float alpha = k > 1000 ? 0x1p-24F : 1;
    ASSERT_CUDA(gemm_batched<__half>(alpha, {column_major(a.get(), m, k, m), m * k},
                                     {column_major(b.get(), k, n, k), k * n}, 0,
                                     column_major(c.get(), m, n, m), m * n, count));
    count_wrong<<<4096, 256>>>(c.get(), m, n, k, count, alpha, wrong.get());
    unsigned any = 1;
    ASSERT_CUDA(cudaMemcpy(&any, wrong.get(), sizeof any, cudaMemcpyDefault));
    EXPECT_EQ(any, 0) << m << " x " << n << " x " << k << " @ " << count;
  }
}

// A short k and beta = 1 keep the memory pipeline full of C, which is when a stage that is released too soon
// gets overwritten under its last readers. Each pair of calls adds the product and takes it away again.
TEST(Huge, StagesAreNotRefilledTooSoon) {
  constexpr Index kSize = 8192, kDepth = 64;
  const auto a = on_device<double>(kSize * kDepth), c = on_device<double>(kSize * kSize);
  const auto wrong = on_device<unsigned>(1);
  fill<<<4096, 256>>>(a.get(), kSize * kDepth);
  ASSERT_CUDA(cudaMemset(c.get(), 0, kSize * kSize * sizeof(double)));
  ASSERT_CUDA(cudaMemset(wrong.get(), 0, sizeof(unsigned)));
  for (int call = 0; call < 201; ++call) {
    ASSERT_CUDA(gemm(call % 2 ? -1.0 : 1.0, column_major(a.get(), kSize, kDepth, kSize),
                     column_major(a.get(), kDepth, kSize, kDepth), 1.0,
                     column_major(c.get(), kSize, kSize, kSize)));
  }
  count_wrong<<<4096, 256>>>(c.get(), kSize, kSize, kDepth, 1, 1, wrong.get());
  unsigned any = 1;
  ASSERT_CUDA(cudaMemcpy(&any, wrong.get(), sizeof any, cudaMemcpyDefault));
  EXPECT_EQ(any, 0);
}

}  // namespace
}  // namespace gemmlab::cuda::test
