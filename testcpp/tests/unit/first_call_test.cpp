// A process's first call, which finds out about the machine and starts the threads.
#include <dlfcn.h>
#include <gemmlab/cblas.h>
#include <gemmlab/cpus.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <complex>
#include <future>

#include "lib/cpu/base/once.h"
#include "lib/cpu/threads/thread_count.h"
#include "lib/cpu/threads/thread_pool.h"

namespace gemmlab {
namespace {

// In this style, each EXPECT_EXIT starts the program anew.
class FirstCall : public testing::Test {
 protected:
  FirstCall() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

void use_up_the_heap() {
  const rlimit nothing{};
  setrlimit(RLIMIT_AS, &nothing);
  static void* volatile taken;  // or the compiler may assume that malloc succeeds, and not call it
  for (std::size_t bytes = 1 << 16; bytes > 0; bytes -= bytes > 1024 ? bytes / 2 : 8) {
    do {
      taken = std::malloc(bytes);
    } while (taken);
  }
}

enum Routine { kGemm, kBatch, kSyrk, kSymm, kTrmm, kTrsm, kRoutines };

// A and B are all ones. A thread's stack is mapped in advance, whereas the main one could not grow.
bool is_right_without_memory(Routine routine) {
  constexpr int n = 220, kLast = n * n - 1;
  const std::complex<float> one = 1, zero = 0;
  const std::vector<std::complex<float>> ones(n * n, one);
  std::vector<std::complex<float>> results = ones;
  const auto* a = ones.data();
  auto* c = results.data();
  std::thread([&] {
    use_up_the_heap();
    const auto by_columns = CblasColMajor;
    const auto plain = CblasNoTrans;
    if (routine == kGemm) cblas_cgemm(by_columns, plain, plain, n, n, n, &one, a, n, a, n, &zero, c, n);
    if (routine == kBatch)
      cblas_cgemm_batch_strided(by_columns, plain, plain, n, 1, n, &one, a, n, 0, a, n, n, &zero, c, n, n, n);
    if (routine == kSyrk) cblas_csyrk(by_columns, CblasLower, plain, n, n, &one, a, n, &zero, c, n);
    if (routine == kSymm) cblas_csymm(by_columns, CblasLeft, CblasLower, n, n, &one, a, n, a, n, &zero, c, n);
    if (routine == kTrmm)
      cblas_ctrmm(by_columns, CblasLeft, CblasLower, plain, CblasUnit, n, n, &one, a, n, c, n);
    if (routine == kTrsm)
      cblas_ctrsm(by_columns, CblasLeft, CblasLower, plain, CblasUnit, n, n, &one, a, n, c, n);
  }).join();
  return c[kLast] == float(routine == kTrsm ? 0 : n);
}

TEST_F(FirstCall, FinishesWithoutMemory) {
#ifdef GEMMLAB_SANITIZED
  GTEST_SKIP() << "the sanitizers cannot run without address space";
#endif
  for (int routine = 0; routine < kRoutines; ++routine)
    EXPECT_EXIT(_exit(is_right_without_memory(Routine(routine))), testing::ExitedWithCode(true), "")
        << routine;
}

TEST(Once, AForkedChildDoesNotWaitForAThreadThatItLacks) {
  static constinit Once<int> value;
  static std::promise<void> entered, forked;
  std::thread finder([] {
    value.get([] {
      entered.set_value();
      forked.get_future().wait();
      return 1;
    });
  });
  entered.get_future().wait();
  if (fork() == 0) {
    alarm(20);
    _exit(value.get([] { return 2; }));
  }
  forked.set_value();
  int status = 0;
  wait(&status);
  EXPECT_TRUE(testing::ExitedWithCode(2)(status));
  finder.join();
  EXPECT_EQ(value.get([] { return 3; }), 1);
}

#ifdef __linux__
int cpus_of_this_thread() {
  cpu_set_t mask;
  sched_getaffinity(0, sizeof mask, &mask);
  return CPU_COUNT(&mask);
}

void bind_to_one_cpu() {
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
}

// Whether the library counts this many CPUs, and lets a helper thread run on them.
bool uses(int cpus) {
  for (const char* name : {"GEMMLAB_NUM_THREADS", "OMP_NUM_THREADS"}) unsetenv(name);
  std::atomic<int> cpus_of_helper = 0;
  parallel_for(2, [&](int task) {
    if (task == 1) cpus_of_helper = cpus_of_this_thread();
    while (cpus_of_helper == 0) usleep(100);
  });
  return cpus_of_helper == cpus && allowed_threads(0) == std::min(cpus, cpu_quota());
}

// GNU's runtime binds the calling thread as it is loaded.
bool openmp_binds_this_thread() {
  setenv("OMP_PROC_BIND", "true", 1);
  setenv("OMP_PLACES", "threads", 1);
  return dlopen("libgomp.so.1", RTLD_NOW) && cpus_of_this_thread() == 1;
}

TEST_F(FirstCall, UsesAllCpusThoughOpenMpHasBoundTheCaller) {
  const int all = cpus_of_this_thread();
  EXPECT_EXIT(_exit(openmp_binds_this_thread() && uses(all)), testing::ExitedWithCode(true), "");
}

TEST_F(FirstCall, UsesAllCpusThoughTheProgramHasBoundOneOfItsThreads) {
  const int all = cpus_of_this_thread();
  const auto from_a_bound_thread = [&] {
    bind_to_one_cpu();
    _exit(uses(all));
  };
  EXPECT_EXIT(std::thread(from_a_bound_thread).join(), testing::ExitedWithCode(true), "");
}

TEST_F(FirstCall, StaysWithinALimitOnTheWholeProcess) {
  EXPECT_EXIT((bind_to_one_cpu(), _exit(uses(1))), testing::ExitedWithCode(true), "");
  EXPECT_EXIT((bind_to_one_cpu(), _exit(openmp_binds_this_thread() && uses(1))),
              testing::ExitedWithCode(true), "");
}
#endif

}  // namespace
}  // namespace gemmlab
