// --explain, from the outside. Nothing here depends on a speed.
#include "shell.h"

namespace {

TEST(Explain, ReadsTheHotLoopAndSimulatesTheCaches) {
  const Finished run = test_gemm("--explain register_tile 96 96 96 --vs none --budget 0.005");
  EXPECT_EQ(run.status, 0) << run.err;
  SKIP_IF_BUSY(run);
  for (const char* line :
       {"Roofline: +[0-9.]+ GFLOP/s is", "Hot loop: +[0-9]+% of the time; scalar",
        "cachegrind counts [0-9.]+ MB of L1 misses", "at 1016 and [0-9.]+ at 1024", "Try next: +[A-Z]"}) {
    EXPECT_THAT(run.out, ContainsRegex(line));
  }
}

TEST(Explain, AMissingToolDropsOnlyItsOwnLine) {
  const Scratch tools;
  const std::string here = tools.path;
  const Finished run = shell("ln -s /usr/bin/* " + here + " && rm " + here + "/valgrind && PATH=" + here +
                             " $BUILD/test_gemm --explain simd 64 64 64 --vs none --budget 0.005");
  EXPECT_EQ(run.status, 0) << run.err;
  SKIP_IF_BUSY(run);
  EXPECT_THAT(run.out,
              ContainsRegex("-bit vectors.*Caches: +left out: valgrind is not installed\n +Cliffs:"));
}

TEST(Explain, WithNoCardTheCompilerStillSpeaksButNothingPasses) {
  if (shell("command -v nvcc").status != 0) GTEST_SKIP() << "there is no nvcc";
  const Finished run = shell("CUDA_VISIBLE_DEVICES= $BUILD/test_gemm --explain cuda/shared_tiles");
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.out, HasSubstr("docs/cuda.md#register_tiles"));
  EXPECT_THAT(
      run.out,
      ContainsRegex(
          "[1-9][0-9] registers, 0 bytes of spills, [1-9][0-9]+ bytes of static shared memory; occupancy"));
}

}  // namespace
