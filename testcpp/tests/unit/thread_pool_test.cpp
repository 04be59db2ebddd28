// What the library's threads share. These tests need no kernel, so they build quickly for ThreadSanitizer.
#include "lib/cpu/threads/thread_pool.h"

#include <gtest/gtest.h>

#include <cfenv>
#include <thread>

#include "lib/cpu/base/once.h"
#include "lib/cpu/base/workspace.h"
#include "lib/cpu/threads/load_balance.h"
#include "testcpp/harness/problem/random.h"

namespace gemmlab {
namespace {

template <class Work>
void on_threads(int count, const Work& work) {
  std::vector<std::thread> threads(count);
  for (std::thread& thread : threads) thread = std::thread(work);
  for (std::thread& thread : threads) thread.join();
}

// The entries are not atomic, so only the pool orders the threads' accesses to them.
TEST(ThreadPool, HandsPlainDataToItsHelpersAndBack) {
  on_threads(3, [] {
    std::vector<int> entries(12);
    for (int round = 0; round < 300; ++round) {
      std::fill(entries.begin(), entries.end(), round);
      parallel_for(4, 3, [&](int task, int chunk) {
        std::this_thread::yield();
        ++entries[task * 3 + chunk];
      });
      ASSERT_EQ(entries, std::vector<int>(12, round + 1));
      if (round % 50 == 0) usleep(2000);  // long enough for the helpers to fall asleep
    }
  });
}

TEST(ThreadPool, GivesItsHelpersTheRoundingModeAndTheCallerTheirFlags) {
  std::atomic<int> helpers_mode = -1;
  std::feclearexcept(FE_ALL_EXCEPT);
  std::fesetround(FE_DOWNWARD);
  parallel_for(2, [&](int task) {
    if (task == 1) {
      std::feraiseexcept(FE_DIVBYZERO);
      helpers_mode = std::fegetround();
    }
    while (helpers_mode == -1) usleep(100);
  });
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(helpers_mode, FE_DOWNWARD);
  EXPECT_TRUE(std::fetestexcept(FE_DIVBYZERO));
}

TEST(ThreadPool, ReallyRunsTasksSideBySide) {
  for (int round = 0; round < 3; ++round) {
    std::atomic<int> arrived = 0, met = 0;
    parallel_for(3, [&](int) {
      ++arrived;
      for (int waits = 0; arrived < 3 && waits < 20'000; ++waits) usleep(1000);
      met += arrived == 3;
    });
    EXPECT_EQ(met, 3);
    usleep(5000);  // long enough for the helpers to fall asleep
  }
}

TEST(ThreadPool, EveryChunkRunsOnce) {
  lab::Random random(1);
  for (int round = 0; round < 3000; ++round) {
    const auto count = int(random.between(1, 6)), chunks = int(random.between(1, 9));
    std::vector<std::atomic<int>> runs(std::size_t(count) * chunks);
    parallel_for(count, chunks, [&](int task, int chunk) { ++runs[task * chunks + chunk]; });
    ASSERT_EQ(std::count(runs.begin(), runs.end(), 1), count * chunks) << round;
  }
}

TEST(ThreadPool, StealsTheChunksOfAThreadThatIsStuck) {
  for (const int stuck : {0, 1}) {
    std::atomic<int> done = 0;
    bool freed = false;
    parallel_for(2, 5, [&](int task, int chunk) {
      if (task != stuck || chunk != 0) return void(++done);
      for (int waits = 0; done < 9 && waits < 20'000; ++waits) usleep(1000);
      freed = done == 9;
    });
    EXPECT_TRUE(freed) << stuck;
  }
}

TEST(LoadImbalance, FollowsTheLatestCallsButNotOneInterruption) {
  LoadImbalance imbalance;
  EXPECT_TRUE(imbalance.is_large());
  for (int call = 0; call < 20; ++call) imbalance.record(1.02f);
  EXPECT_FALSE(imbalance.is_large());
  imbalance.record(9);
  EXPECT_FALSE(imbalance.is_large());
  for (int call = 0; call < 3; ++call) imbalance.record(1.3f);
  EXPECT_TRUE(imbalance.is_large());
}

TEST(Once, FindsItsValueOnceForAllThreads) {
  static constinit Once<int> value;
  static int calls = 0;
  on_threads(4, [] {
    const auto find = [] {
      usleep(2000);
      return ++calls;
    };
    EXPECT_EQ(value.get(find), 1);
  });
  EXPECT_EQ(calls, 1);
}

TEST(FallbackBuffer, HasOneUserAtATime) {
  int& uses = *new (FallbackBuffer::data()) int(0);
  on_threads(4, [&] {
    for (int round = 0; round < 100; ++round) {
      const FallbackBuffer fallback;
      const int before = uses;
      std::this_thread::yield();
      uses = before + 1;
    }
  });
  EXPECT_EQ(uses, 400);
}

}  // namespace
}  // namespace gemmlab
