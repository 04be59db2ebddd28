// The public calls.
#include <thread>

#include "cases.h"

namespace gemmlab::cuda::test {
namespace {

template <class T>
class Calls : public testing::Test {};
TYPED_TEST_SUITE(Calls, Precisions);

TYPED_TEST(Calls, OnTheDeviceMatchTheDefinition) {
  lab::Random random(2);
  for (int round = 0; round < 150; ++round) {
    const auto size = [&] { return random.between(0, Index{1} << random.between(1, 12)); };
    const Index m = size(), n = size(), k = size(), count = random.one_of<Index>({1, 1, 2, 40});
    if ((m + 1) * (n + 1) * (k + 1) * count > 4'000'000) continue;
    Case<TypeParam> c(m, n, k, count, random);
    ASSERT_CUDA(c.queue());
    ASSERT_CUDA(c.C.download());
    ASSERT_TRUE(c.is_right());
  }
}

// With beta = -1, each order of the products gives another result.
TYPED_TEST(Calls, TakeEffectInOrderWhereTheCsOverlap) {
  using T = TypeParam;
  lab::Random random(6);
  for (const Index n : {2, 20, 130}) {
    for (const Index stride : {Index{0}, Index{1}, n, n * n - 1}) {
      Case<T> c(n, n, n / 2, 6, random, Layouts::kNoGaps);
      c.alpha = 1, c.beta = -1, c.C.stride = stride;
      std::fill(c.C.values.begin(), c.C.values.end(), narrowed<T>(1));
      c.expect_and_upload();
      ASSERT_CUDA(c.queue());
      ASSERT_CUDA(c.C.download());
      ASSERT_TRUE(c.is_right()) << "with a stride of " << stride;
    }
  }
}

TYPED_TEST(Calls, TakeOperandsThatTheBatchSharesOrOverlaps) {
  using T = TypeParam;
  lab::Random random(7);
  for (const Layouts layouts : {Layouts::kAlignedOperands, Layouts::kNoGaps}) {
    for (const auto& [a_stride, b_stride] : {std::pair(0, 8), std::pair(8, 0)}) {
      Case<T> c(264, 136, 200, 3, random, layouts);
      c.A.stride = a_stride, c.B.stride = b_stride;
      std::fill(c.C.values.begin(), c.C.values.end(), narrowed<T>(1));
      c.expect_and_upload();
      ASSERT_CUDA(c.queue());
      ASSERT_CUDA(c.C.download());
      ASSERT_TRUE(c.is_right());
    }
  }
}

TEST(Call, FromTheHostKeepsAnInfinityToItsOwnPart) {
  constexpr Index kSize = 100;
  const auto view = [](std::vector<Wide>& x) { return column_major(x.data(), kSize, kSize, kSize); };
  std::vector<Wide> huge(kSize * kSize, 1e200), c(huge.size(), NAN);
  // So little memory cuts k, and the later chunks are added with beta = 1.
  ASSERT_CUDA(gemm_host(1, view(huge), view(huge), 0, view(c), 100 << 10));
  EXPECT_EQ(c, std::vector<Wide>(c.size(), INFINITY));
  ASSERT_CUDA(gemm_host(0, view(huge), view(huge), 1, view(c)));
  EXPECT_EQ(c, std::vector<Wide>(c.size(), INFINITY));
}

TYPED_TEST(Calls, FromTheHostWorkInFarLessMemoryThanTheMatricesTake) {
  lab::Random random(3);
  for (int round = 0; round < 24; ++round) {
    const Index long_side = round % 4 == 3 ? 1200 : 200;
    Case<TypeParam> c(random.between(1, long_side), random.between(1, long_side),
                      round == 0 ? 0 : random.between(1, 40'000 / long_side), 1, random, Layouts::kNoGaps);
    const std::size_t bytes = (c.A.values.size() + c.B.values.size() + c.C.values.size()) * sizeof(TypeParam);
    const std::size_t cap =
        round % 4 == 3 ? 0 : std::max<std::size_t>(bytes / random.between(2, 12), 4096 * sizeof(TypeParam));
    ASSERT_CUDA(gemm_host<TypeParam>(c.alpha, {c.A.on_host(), 0, c.conjugate_a},
                                     {c.B.on_host(), 0, c.conjugate_b}, c.beta, c.C.on_host(), cap));
    ASSERT_TRUE(c.is_right()) << "with a cap of " << cap;
  }
}

TEST(Call, FromTheHostFitsWhatIsLeftOfTheCard) {
  constexpr Index kSize = 6000;  // 288 MB each
  const auto column_of = [](Index e) -> Index { return e / kSize; };
  std::vector<double> a(kSize * kSize, 1), b(a.size()), c(a.size(), 1);
  for (std::size_t e = 0; e < b.size(); ++e) b[e] = column_of(e);
  const auto view = [](std::vector<double>& x) { return column_major(x.data(), kSize, kSize, kSize); };
  std::size_t room = 0, total = 0;
  ASSERT_CUDA(cudaMemGetInfo(&room, &total));
  const auto hog = on_device<char>(room - (400 << 20));
  ASSERT_TRUE(hog);
  ASSERT_CUDA(gemm_host(2.0, view(a), view(b), 3.0, view(c)));
  for (std::size_t e = 0; e < c.size(); ++e) ASSERT_EQ(c[e], 2.0 * kSize * column_of(e) + 3);
}

TEST(Call, RefusesBadArgumentsAndLeavesCAlone) {
  lab::Random random(4);
  Case<double> c(5, 6, 7, 1, random, Layouts::kNoGaps);
  std::fill(c.C.values.begin(), c.C.values.end(), 9);
  c.expected = c.C.values;
  c.C.upload();
  const Matrix<double> A = c.A.on_card(), B = c.B.on_card(), C = c.C.on_card();
  EXPECT_EQ(gemm(1.0, B, A, 0.0, C), cudaErrorInvalidValue);
  EXPECT_EQ(gemm(1.0, column_major<double>(nullptr, 5, 7, 5), B, 0.0, C), cudaErrorInvalidValue);
  for (const Index leading_dimension : {0, 4}) {
    const Matrix<double> folded = column_major(C.data, 5, 6, leading_dimension);
    EXPECT_EQ(gemm(1.0, A, B, 0.0, folded), cudaErrorInvalidValue);
    EXPECT_EQ(gemm_residue(1.0, A, B, 0.0, folded, nullptr, 0), cudaErrorInvalidValue);
  }
  EXPECT_EQ(gemm_batched(1.0, A, B, 0.0, C, 30, -1), cudaErrorInvalidValue);
  EXPECT_EQ(gemm_host(1.0, c.A.on_host(), c.B.on_host(), 0.0, c.C.on_host(), 16), cudaErrorMemoryAllocation);
  EXPECT_TRUE(c.is_right());
  EXPECT_EQ(gemm(0.0, column_major<double>(nullptr, 5, 7, 5), B, 1.0, C), cudaSuccess);
  ASSERT_CUDA(c.C.download());
  EXPECT_TRUE(c.is_right());
}

// These shapes share sums between blocks.
Case<double> split_case(lab::Random& random) {
  return random.bits() % 2 ? Case<double>(130, 70, 3000, 1, random) : Case<double>(9, 7, 60'000, 1, random);
}

TEST(Call, ThreadsWithTheirOwnStreamsDoNotMix) {
  std::vector<std::thread> threads;
  threads.reserve(6);
  for (int seed = 0; seed < 6; ++seed) {
    threads.emplace_back([seed] {
      lab::Random random(seed);
      Case<double> c = split_case(random);
      cudaStream_t stream;
      ASSERT_CUDA(cudaStreamCreate(&stream));
      const auto first_c = on_device<double>(std::ssize(c.C.values));
      const std::size_t bytes = c.C.values.size() * sizeof(double);
      ASSERT_CUDA(cudaMemcpy(first_c.get(), c.C.device.get(), bytes, cudaMemcpyDefault));
      for (int round = 0; round < 50; ++round) {
        ASSERT_CUDA(cudaMemcpyAsync(c.C.device.get(), first_c.get(), bytes, cudaMemcpyDefault, stream));
        ASSERT_CUDA(c.queue(stream));
      }
      ASSERT_CUDA(c.C.download());
      EXPECT_TRUE(c.is_right());
      ASSERT_CUDA(cudaStreamDestroy(stream));
    });
  }
  for (std::thread& thread : threads) thread.join();
}

template <class T>
void expect_right_when_replayed(Case<T> c) {
  const std::vector<T> first_c = c.C.values;
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  ASSERT_CUDA(cudaStreamCreate(&stream));
  ASSERT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  ASSERT_CUDA(c.queue(stream));
  ASSERT_CUDA(cudaStreamEndCapture(stream, &graph));
  // A graph with allocation nodes could not be cloned. The clone must keep the workspace by itself.
  cudaGraph_t original = graph;
  ASSERT_CUDA(cudaGraphClone(&graph, original));
  ASSERT_CUDA(cudaGraphDestroy(original));
  ASSERT_CUDA(cudaGraphInstantiate(&replay, graph));
  ASSERT_CUDA(cudaMemset(c.A.device.get(), 0, c.A.values.size() * sizeof(T)));
  ASSERT_CUDA(cudaGraphLaunch(replay, stream));
  c.C.values = first_c;
  c.A.upload(), c.C.upload();
  ASSERT_CUDA(cudaGraphLaunch(replay, stream));
  ASSERT_CUDA(c.C.download());
  EXPECT_TRUE(c.is_right());
  cudaGraphExecDestroy(replay), cudaGraphDestroy(graph), cudaStreamDestroy(stream);
}

TEST(Call, CanBeCapturedAndReplayedOnNewInputs) {
  lab::Random random(5);
  for (int round = 0; round < 4; ++round) {
    expect_right_when_replayed(split_case(random));
    // On Hopper these share sums between clusters, and the misaligned ones are copied first.
    const Layouts layouts = round % 2 ? Layouts::kAny : Layouts::kAlignedOperands;
    expect_right_when_replayed(Case<__half>(300, 264, 6001, 1, random, layouts));
  }
}

// The sums reach 2^18, which a half cannot hold, and the last term would be lost beside them.
TEST(Call, SumsHalvesInFloat) {
  for (const Index k : {4096, 4097}) {
    constexpr Index kSize = 1024;
    std::vector<__half> a(kSize * k, __half(64)), b(k * kSize, __half(1)), c(kSize * kSize, __half(-4));
    std::fill(a.end() - kSize, a.end(), __half(1));
    ASSERT_CUDA(gemm_host(1, column_major(a.data(), kSize, k, kSize), column_major(b.data(), k, kSize, k),
                          float(16 * (k - 1)), column_major(c.data(), kSize, kSize, kSize)));
    for (const __half entry : c) ASSERT_EQ(float(entry), 1) << k;
  }
}

}  // namespace
}  // namespace gemmlab::cuda::test
