// The library among other threads and processes, and short of resources.
#include <gemmlab/gemm.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <cfenv>
#include <future>

#include "element_types.h"
#include "lib/cpu/base/workspace.h"
#include "lib/cpu/gemm/run_plan.h"
#include "lib/cpu/kernels/dispatch.h"
#include "matrices.h"

namespace gemmlab::test {
namespace {

// Large enough for threads, with sums that round. Some are thin in one way or another.
template <class T = double>
struct Inexact {
  explicit Inexact(std::uint64_t seed) : random(seed), request(draw(seed % 9)) {
    for (Owned<T>* each : {&request.A, &request.B, &request.C}) each->inexact();
  }

  Case<T> draw(std::uint64_t kind) {
    constexpr Index kLongest[][3] = {{300, 300, 600}, {20, 3000, 900},  {3000, 20, 900},
                                     {900, 900, 20},  {60'000, 14, 14}, {14, 60'000, 14},
                                     {12, 300, 400},  {300, 12, 400},   {300, 400, 12}};
    const auto side = [&](int which) {
      return random.between(kLongest[kind][which] / 8, kLongest[kind][which]);
    };
    const Index m = side(0), n = side(1), k = side(2);
    return {m, n, k, random};
  }

  std::vector<Wide> result(int threads) {
    return request.result([&](const Product<T>& product) { call_gemm(product, threads); });
  }

  lab::Random random;
  Case<T> request;
};

template <class T>
class AnyThreads : public testing::Test {};
TYPED_TEST_SUITE(AnyThreads, AllTypes);

TYPED_TEST(AnyThreads, GiveTheSameBits) {
  for (int seed = 0; seed < rounds(27); ++seed) {
    Inexact<typename TypeParam::type> problem(seed);
    const std::vector<Wide> alone = problem.result(1);
    for (const int threads : {2, 3, 17})
      ASSERT_TRUE(problem.result(threads) == alone) << seed << ", " << threads;
  }
}

TYPED_TEST(AnyThreads, GiveTheSameBitsInChunks) {
  using T = typename TypeParam::type;
  const InstructionSet& set = chosen_instruction_set();
  const TileShape& tile = set.kernels<T>().shape;
  int most_chunks = 0;
  for (int seed = 0; seed < 12; ++seed) {
    Inexact<T> problem(seed);
    const auto result = [&](int threads) {
      return problem.request.result([&](const Product<T>& product) {
        const Plan plan = make_plan(shape_of(product, tile), tile, Caches{}, threads);
        std::vector<Scalar<T>> buffer(plan.buffer_size());
        most_chunks = std::max(most_chunks, plan.partition.chunks);
        for (int task = 0; task < plan.partition.threads * plan.partition.chunks; ++task) {
          const Region share =
              plan.partition.share_of(task % plan.partition.threads, product.C.rows, product.C.cols);
          const auto [i, j, rows, cols] =
              chunk_of(share, task / plan.partition.threads, plan.partition.chunks, tile);
          if (cols > 0) run_plan(product.block(i, j, rows, cols), plan, set, buffer.data());
        }
      });
    };
    ASSERT_TRUE(result(2) == result(1)) << seed;
  }
  EXPECT_GT(most_chunks, 2);
}

TEST(Threads, FollowTheCallersRoundingMode) {
  Inexact problem(0);
  const std::vector<Wide> nearest = problem.result(4);
  std::fesetround(FE_UPWARD);
  const std::vector<Wide> alone = problem.result(1), together = problem.result(4);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(together, alone);
  EXPECT_NE(together, nearest);
}

TEST(Threads, ConcurrentCallersGetTheirOwnResults) {
  std::vector<std::future<bool>> callers(12);
  for (std::size_t seed = 0; seed < callers.size(); ++seed) {
    callers[seed] =
        std::async(std::launch::async, [problem = Inexact(seed), alone = Inexact(seed).result(1)]() mutable {
          return problem.result(3) == alone && problem.result(2) == alone;
        });
  }
  for (std::future<bool>& caller : callers) EXPECT_TRUE(caller.get());
}

TEST(Threads, WorkOnBothSidesOfAFork) {
  Inexact<> problem(2);
  const std::vector<Wide> before = problem.result(4);
  EXPECT_EXIT((alarm(60), _exit(problem.result(4) == before ? 0 : 1)), testing::ExitedWithCode(0), "");
  EXPECT_EQ(problem.result(4), before);
}

// Run in a child process. A new thread has no buffer yet, and then neither memory nor threads can be had.
bool same_bits_without_memory(std::uint64_t seed) {
  Inexact<> problem(seed);
  const std::vector<Wide> expected = problem.result(1);
  Owned<double> result = problem.request.C;
  Case<double>& x = problem.request;
  const Product<double> product{x.alpha, x.A.view(), x.B.view(), x.beta, result.view()};
  bool starved = false;
  std::thread([&] {
    const rlimit nothing{};
    setrlimit(RLIMIT_AS, &nothing);
    static void* volatile taken;  // or the compiler may assume that malloc succeeds, and not call it
    do {
      taken = std::malloc(1 << 16);
    } while (taken);
    starved = thread_workspace(1) == nullptr;
    call_gemm(product, 40);
  }).join();
  return starved && std::equal(expected.begin(), expected.end(), result.values.begin());
}

TEST(Threads, NoMemoryAndNoThreadsChangeNothing) {
#ifdef GEMMLAB_SANITIZED
  GTEST_SKIP() << "the sanitizers cannot run without address space";
#endif
  for (int seed = 0; seed < 12; ++seed) {
    EXPECT_EXIT(_exit(same_bits_without_memory(seed) ? 0 : 1), testing::ExitedWithCode(0), "") << seed;
  }
}

}  // namespace
}  // namespace gemmlab::test
