// Right kernels in the simulator.
#include "testcpp/tests/cli/shell.h"

namespace {

Finished simulate(const std::string& arguments) {
  return test_gemm("--simulate --seed 1 --timeout 60 " + arguments);
}

// The figures of the first four rungs are Nsight Compute's, on an H100.
TEST(Simulator, RunsTheLadderAndCountsAsACardDoes) {
  const Scratch folder;
  const std::string csv = folder.path / "results.csv";
  const Finished run = simulate("cuda --sizes 128 --beta 0 --csv " + csv);
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_THAT(
      csv_columns(csv, "kernel status global_load_sectors shared_load_wavefronts"),
      testing::StartsWith(
          "cuda/naive pass 2162688 0\ncuda/coalesced pass 589824 0\ncuda/shared_tiles pass 32768 196608\n"
          "cuda/register_tiles pass 8192 24576\ncuda/pipeline pass"));
  // All but the first of the 16 stages are copied while another is multiplied.
  EXPECT_THAT(
      csv_columns(
          csv,
          "kernel status simulated seconds gflops async_copy_bytes overlapped_bytes tensor_multiply_adds"),
      HasSubstr("register_tiles pass yes   0 0 0\ncuda/pipeline pass yes   262144 245760 0\n"
                "cuda/tensor_cores pass yes   262144 245760 2097152\ncuda/tuned skipped yes"));
  EXPECT_THAT(run.out, HasSubstr("cannot run the CUDA library, at gpu/cuda/7_tuned.cu:"));
  EXPECT_THAT(run.out, Not(HasSubstr("GFLOP")));
}

TEST(Simulator, AccusesNoRightKernel) {
  for (const char* kernels : {"split_k.cu", "last_block.cu", "warps.cu", "untidy.cu", "block_pipeline.cu",
                              "vectors.cu", "halves.cu --precision h"}) {
    const Finished run = simulate(std::string("--check-only testcpp/right/cuda/") + kernels);
    EXPECT_EQ(run.status, 0) << run.out << run.err;
  }
}

TEST(Simulator, CountsEachLineOfAKernelThatIsLockedDown) {
  const Finished run =
      simulate("--untrusted --sizes 32 --beta 0 \"$BUILD\"/gpu/cuda/2_coalesced.cu.simulated.so");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  // 32 warps load from A and from B 32 times: 8 sectors and 1.
  EXPECT_THAT(run.out, ContainsRegex("2_coalesced.cu:15: [^\n]*\n +global load +2048 +4.5 sectors"));
}

TEST(Simulator, RefusesWhatItIsNotFor) {
  EXPECT_THAT(simulate("cuda/naive --sizes 2K").err, HasSubstr("too large for the simulator"));
  EXPECT_THAT(simulate("step1/naive").err, HasSubstr("a .cu or a .cl file"));
}

}  // namespace
