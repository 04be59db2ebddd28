// Kernels written for other courses run unchanged.
#include "shell.h"

namespace {

TEST(Courses, EveryRightKernelPassesOnSeveralSeeds) {
  for (const std::string seed : {"1", "2", "3"}) {
    const Finished run = test_gemm(
        "testcpp/right/square_blocked.c testcpp/right/my_mmult.cpp testcpp/right/blislab "
        "testcpp/right/panels_by_rows.cpp --check-only --seed " +
        seed);
    EXPECT_EQ(run.status, 0) << run.out << run.err;
    EXPECT_THAT(
        run.out,
        ContainsRegex("square_blocked +pass\n +my_mmult +pass\n +blislab +pass\n +panels_by_rows +pass"));
    EXPECT_THAT(run.out,
                HasSubstr("(5 x 7): pack_a pass, pack_b pass, micro_kernel pass, macro_kernel not given"));
    EXPECT_EQ(test_gemm("testcpp/right/square_row_major.cpp --layout row --check-only --seed " + seed).status,
              0);
  }
}

TEST(Courses, ARowMajorKernelIsToldOfTheOption) {
  const Finished run = test_gemm("testcpp/right/square_row_major.cpp --check-only --timeout 120");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("add --layout row"));
}

TEST(Courses, AKernelGetsOnlyWhatItsSignatureCanExpress) {
  const Scratch folder;
  const std::string csv = folder.write("a.csv", ""),
                    kernels = "testcpp/right/square_blocked.c testcpp/right/my_mmult.cpp ";
  EXPECT_EQ(test_gemm(kernels + "--sizes 9,9x8x7 --budget 0.01 --vs none --csv " + csv).status, 0);
  EXPECT_EQ(csv_columns(csv, "n status"), "9 pass\n9 pass\n8 skipped\n8 pass\n");
  const Finished run = test_gemm(kernels + "--transa t");
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("can express only C += A B on square, column-major matrices"));
}

TEST(Courses, SeveralFilesAndAnIncludePathMayHaveSpaces) {
  const Scratch folder;
  const std::string lab = "\"" + folder.path.string() + "/Ann's lab\"";
  ASSERT_EQ(shell("cp -r testcpp/right/blislab " + lab).status, 0);
  const std::string files = lab + "/my_dgemm.c --with " + lab + "/kernels/axpy.c --check-only --timeout 120";
  const Finished lost = test_gemm(files);
  EXPECT_EQ(lost.status, 1);
  EXPECT_THAT(lost.err, ContainsRegex("my_dgemm.c:2:.*axpy.h"));
  EXPECT_EQ(test_gemm(files + " --include " + lab + "/include").status, 0);

  // The replay names them all again.
  ASSERT_EQ(shell("sed -i 's/+=/=/' " + lab + "/kernels/axpy.c").status, 0);
  const Finished run = shell("$BUILD/test_gemm " + files + " --include " + lab +
                             "/include | sed -n 's|.*Replay: *./|$BUILD/|p' | sh");
  EXPECT_THAT(run.out, HasSubstr("my_dgemm: WRONG")) << run.err;
}

TEST(Courses, ASourceFileMayDefineTheBlasCall) {
  const Scratch folder;
  const Finished run =
      test_gemm("--check-only --timeout 120 " + folder.write("stub.cpp", "extern \"C\" void dgemm_() {}"));
  EXPECT_THAT(run.out, ContainsRegex("stub: WRONG\n.*never adds any product"));
}

}  // namespace
