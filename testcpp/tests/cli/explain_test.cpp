// --explain and --counts, from the outside. Nothing here depends on a speed.
#include "shell.h"

namespace {

// A line for each kernel, with these columns.
std::string counts_of(const std::string& arguments, const std::string& columns) {
  const Scratch folder;
  const std::string file = folder.path / "counts.csv";
  const Finished run =
      test_gemm(arguments + " --case 8x8x8 --ref builtin --standard-caches --counts " + file);
  EXPECT_EQ(run.status, 0) << run.err;
  return csv_columns(file, columns);
}

// The columns of A lie 4 KB apart, and so all in one set of L1, although the 16 of them would fit many times
// over.
TEST(Counts, AreThoseThatPencilAndPaperGive) {
  EXPECT_EQ(counts_of("naive --sizes 512x8x16",
                      "status complete loads_per_fma stores_per_fma lanes_per_fma l1_misses_a l2_misses_a "
                      "l2_misses_b l2_misses_c"),
            "pass 1 2 0 1 65536 1024 16 512\n");
}

TEST(Counts, ShowPackingVectorsAndThreadsUnderLockdown) {
#ifndef __linux__
  GTEST_SKIP() << "--untrusted needs Linux";
#endif
  EXPECT_THAT(
      counts_of("threads --threads 2 --sizes 256x240x256 --untrusted",
                "status packed_a_share packed_b_share a_copies b_copies working_threads lanes_per_fma"),
      testing::MatchesRegex("pass 1 1 2 1 2 [248]\n"));
}

TEST(Counts, AreLeftEmptyForWorkThatALibraryDoes) {
  EXPECT_THAT(counts_of("tuned --sizes 64", "status loads_per_fma reason"),
              HasSubstr("skipped  its multiply-adds are in a library"));
}

TEST(Counts, NeedShapesAndAFileOfTheirOwn) {
  EXPECT_THAT(test_gemm("naive --check-only --counts /dev/null").err, HasSubstr("add --sizes"));
  const Scratch folder;
  const std::string file = folder.path / "both.csv";
  EXPECT_THAT(test_gemm("naive --csv " + file + " --counts " + file).err, HasSubstr("different files"));
}

// It packs 32 times as much as it must, which no load on the machine can hide.
TEST(Explain, NamesTheCauseAndItsLine) {
  const Finished run = test_gemm(
      "--explain testcpp/slow/packed.cpp --define FLAW=kRepacksA --sizes 128x192x128 --vs none --budget "
      "0.005");
  EXPECT_EQ(run.status, 0) << run.err;
  for (const char* line : {"Roofline:", "copies of A 33, copies of B 1",
                           "Hot loop: +[0-9]+% of the time; [0-9]+-bit vectors", "loads the packed B"})
    EXPECT_THAT(run.out, ContainsRegex(line));
  if (run.out.find("where a signal arrived") != std::string::npos)
    GTEST_SKIP() << "this system cannot be sampled";
  EXPECT_THAT(run.out, ContainsRegex("% packing A +[0-9]+% at testcpp/slow/packed.cpp:[0-9]+, in pack"));
  EXPECT_THAT(run.out,
              ContainsRegex("repacking, about [0-9]+% of the time\n +Each entry of A is packed 33 times"));
  EXPECT_THAT(run.out, HasSubstr("if (kFlaw == kRepacksA) pack<MR>(A, a);"));
}

TEST(Explain, NamesARootCauseInPlaceOfItsSymptoms) {
  const Finished run = test_gemm(
      "--explain testcpp/slow/loops.cpp --define LOOPS=by_halves --sizes 64 --vs none --budget 0.005");
  EXPECT_EQ(run.status, 0) << run.err;
  if (run.out.find("where a signal arrived") != std::string::npos)
    GTEST_SKIP() << "this system cannot be sampled";
  EXPECT_THAT(run.out, ContainsRegex("[1-3]. recursion, about"));
  EXPECT_THAT(run.out, testing::Not(ContainsRegex("[1-3]. (calls|kc-too-small)")));
}

TEST(Explain, AdvisesFromTheSimulatorsCounts) {
  const Finished run = test_gemm("--explain --simulate cuda/naive --sizes 64");
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, ContainsRegex("Try next: +1. uncoalesced.*gpu/cuda/1_naive.cu:[0-9]+.*2. not-shared"));
  if (shell("command -v nvcc").status != 0) GTEST_SKIP() << "there is no nvcc to tell of registers";
  EXPECT_THAT(run.out, ContainsRegex("[1-9][0-9] registers, 0 bytes of spills"));
}

}  // namespace
