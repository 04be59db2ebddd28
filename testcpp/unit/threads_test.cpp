// The library among other threads and processes, and short of resources.
#include <gemmlab/gemm.h>
#include <gtest/gtest.h>
#include <pthread.h>
#include <sys/resource.h>

#include <cfenv>
#include <future>

#include "lib/thread_pool.h"
#include "lib/workspace.h"
#include "matrices.h"

namespace gemmlab::test {
namespace {

struct Case {
  explicit Case(std::uint64_t seed)
      : random(seed),
        m(random.between(20, 300)),
        n(random.between(20, 300)),
        k(random.between(400, 600)),
        A(Owned::any_storage(m, k, random).inexact()),
        B(Owned::any_storage(k, n, random).inexact()),
        C(Owned::any_storage(m, n, random).inexact()) {}

  void run_on(Owned& result, int threads) { gemm(0.3, A.view(), B.view(), 0.7, result.view(), threads); }

  std::vector<double> result(int threads) {
    Owned copy = C;
    run_on(copy, threads);
    return copy.values;
  }

  lab::Random random;
  Index m, n, k;
  Owned A, B, C;
};

TEST(Threads, GiveTheSameBitsAtAnyCount) {
  for (int seed = 0; seed < 24; ++seed) {
    Case problem(seed);
    const std::vector<double> alone = problem.result(1);
    for (const int threads : {2, 3, 8, 17})
      ASSERT_EQ(problem.result(threads), alone) << seed << ", " << threads;
  }
}

TEST(Threads, FollowTheCallersRoundingMode) {
  Case problem(1);
  const std::vector<double> nearest = problem.result(4);
  std::fesetround(FE_UPWARD);
  const std::vector<double> alone = problem.result(1), together = problem.result(4);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(together, alone);
  EXPECT_NE(together, nearest);
}

TEST(Threads, ReallyRunSideBySide) {
  for (int round = 0; round < 3; ++round) {
    std::atomic<int> arrived = 0, met = 0;
    parallel_for(3, 3, [&](Index) {
      ++arrived;
      for (int waits = 0; arrived < 3 && waits < 20'000; ++waits) usleep(1000);
      met += arrived == 3;
    });
    EXPECT_EQ(met, 3);
    usleep(5000);  // long enough for the helpers to fall asleep
  }
}

TEST(Threads, ConcurrentCallersGetTheirOwnResults) {
  std::vector<std::future<bool>> callers(12);
  for (std::size_t seed = 0; seed < callers.size(); ++seed) {
    callers[seed] =
        std::async(std::launch::async, [problem = Case(seed), alone = Case(seed).result(1)]() mutable {
          return problem.result(3) == alone && problem.result(2) == alone;
        });
  }
  for (std::future<bool>& caller : callers) EXPECT_TRUE(caller.get());
}

TEST(Threads, WorkOnBothSidesOfAFork) {
  Case problem(2);
  const std::vector<double> before = problem.result(4);
  EXPECT_EXIT((alarm(60), _exit(problem.result(4) == before ? 0 : 1)), testing::ExitedWithCode(0), "");
  EXPECT_EQ(problem.result(4), before);
}

TEST(Threads, ASmallStackIsEnough) {
  struct Job {
    Case problem{3};
    std::vector<double> result;
  } job;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::max<long>(PTHREAD_STACK_MIN, 32 << 10));
  const auto work = [](void* address) -> void* {
    static_cast<Job*>(address)->result = static_cast<Job*>(address)->problem.result(2);
    return nullptr;
  };
  pthread_t thread;
  ASSERT_EQ(pthread_create(&thread, &attributes, work, &job), 0);
  pthread_join(thread, nullptr);
  EXPECT_EQ(job.result, job.problem.result(1));
}

// Run in a child process. A new thread has no buffer yet, and then neither memory nor threads can be had.
bool same_bits_without_memory(std::uint64_t seed) {
  Case problem(seed);
  const std::vector<double> expected = problem.result(1);
  Owned result = problem.C;
  bool starved = false;
  std::thread([&] {
    const rlimit nothing{};
    setrlimit(RLIMIT_AS, &nothing);
    while (std::malloc(1 << 16)) {  // NOLINT(clang-analyzer-unix.Malloc): using it all up is the point
    }
    starved = thread_workspace(1) == nullptr;
    problem.run_on(result, 40);
  }).join();
  return starved && result.values == expected;
}

TEST(Threads, NoMemoryAndNoThreadsChangeNothing) {
#ifdef GEMMLAB_SANITIZED
  GTEST_SKIP() << "the sanitizers cannot run without address space";
#endif
  for (int seed = 0; seed < 8; ++seed) {
    EXPECT_EXIT(_exit(same_bits_without_memory(seed) ? 0 : 1), testing::ExitedWithCode(0), "") << seed;
  }
}

}  // namespace
}  // namespace gemmlab::test
