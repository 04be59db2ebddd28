// ./test_gemm on a machine with a card.
#include "testcpp/tests/cli/shell.h"

namespace {

// They are given ready-built, or the simulator would catch them before the card does.
TEST(Ladder, EachWrongKernelFailsAloneWithItsStatusByName) {
  const Finished run =
      test_gemm("$BUILD/testcpp/wrong/cuda/*.cu.so cuda/coalesced --sizes 100 --budget 0.01");
  EXPECT_EQ(run.status, 1);
  for (const char* report :
       {"cuda/coalesced +pass +[0-9][^\n]* ms\n +cuBLAS +pass",
        "block_too_large: CRASH\n.*There: +cudaErrorInvalid",
        "faults: CRASH\n.*There: +cudaErrorIllegalAddress", "grid_rounded_down: WRONG",
        "writes_past_c: WRONG\n.*it wrote outside C", "writes_to_a: WRONG\n.*it changed A or B",
        "needs_future_card: skipped\n  it needs compute capability 99.0"}) {
    EXPECT_THAT(run.out, ContainsRegex(report));
  }
}

TEST(Ladder, ARaceThatTheCardLetsPassIsCaughtAllTheSame) {
  const Finished run = test_gemm("testcpp/wrong/cuda/no_second_barrier.cu --check-only");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, ContainsRegex("no_second_barrier: WRONG\n.*barrier is missing"));
}

TEST(Ladder, NothingRunIsNeverAPass) {
  EXPECT_EQ(test_gemm("testcpp/wrong/cuda/needs_future_card.cu --check-only").status, 2);
}

TEST(Ladder, EveryRungPassesTheChecks) {
  const Finished run = test_gemm("cuda cuda/streamed --check-only --sizes 700,3x3000000x2");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
}

TEST(Ladder, TheLibraryPassesTheChecksInEveryPrecision) {
  for (const char* precision : {"h", "s", "c", "z"}) {
    const Finished run = test_gemm(
        std::string("cuda/tuned --check-only --sizes 1100,7@9000,5x3x90000 --precision ") + precision);
    EXPECT_EQ(run.status, 0) << run.out << run.err;
  }
}

TEST(Ladder, LargeHalvesPassTheChecksAlignedOrNot) {
  const Finished run = test_gemm("cuda/tuned --check-only --sizes 3K,2560,4097,2000x24x3000 --precision h");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
}

}  // namespace
