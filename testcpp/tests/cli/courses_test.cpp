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

TEST(Courses, OpenMpNeedsNoFlagAndNoMatrixIsEmpty) {
  const Finished run = test_gemm("testcpp/right/openmp_columns.c --check-only");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
}

TEST(Courses, AFloatKernelIsCheckedAsFloatOrToldSo) {
  const Scratch folder;
  const std::string update =
      "for (int j = 0; j < n; ++j) for (int p = 0; p < k; ++p) for (int i = 0; i < m; ++i) "
      "c[i + j * ldc] += a[i + p * lda] * b[p + j * ldb];";
  const std::string arguments =
      "(int m, int n, int k, float* a, int lda, float* b, int ldb, float* c, int ldc) {";
  const Finished run =
      test_gemm("--check-only testcpp/right/floats_by_typedef.c " +
                folder.write("c_linkage.cpp", "extern \"C\" void MY_MMult" + arguments + update + "}") + " " +
                folder.write("overload.cpp", "void MyGemm" + arguments + update + "}") + " " +
                folder.write("views.cpp", R"(#include <gemmlab/kernel.h>
          void gemm(float alpha, Matrix<const float> A, Matrix<const float> B, float beta, Matrix<float> C) {
            for (Index j = 0; j < C.cols; ++j) for (Index i = 0; i < C.rows; ++i) {
              float sum = 0;
              for (Index p = 1; p < A.cols; ++p) sum += A(i, p) * B(p, j);
              C(i, j) = alpha * sum + (beta == 0 ? 0 : beta * C(i, j));
            }
          })") + " " +
                folder.write("blas.c", "void sgemm_(void) {}"));
  EXPECT_THAT(run.out,
              ContainsRegex("single precision.*floats_by_typedef +pass\n +c_linkage +pass\n +overload +pass\n"
                            " +views +WRONG\n +blas +WRONG.*skips p = 0.*never adds any product"));

  const Finished among_doubles = test_gemm("simd testcpp/right/floats_by_typedef.c --check-only");
  EXPECT_EQ(among_doubles.status, 0);
  EXPECT_THAT(among_doubles.out,
              ContainsRegex("floats_by_typedef +skipped.*single precision only: add --precision s"));
}

TEST(Courses, AKernelForWholeTilesFailsButIsTimedOnThem) {
  const Scratch folder;
  const std::string csv = folder.write("a.csv", "");
  const Finished run = test_gemm(
      "testcpp/wrong/edges/four_columns_at_once.c --sizes 8,9 --budget 0.02 --vs none --seed 1 "
      "--csv " +
      csv);
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(
      run.out,
      ContainsRegex(
          "handles whole tiles only: it is right where n is a multiple of 4.*it passes [0-9]{3} cases"));
  SKIP_IF_BUSY(run);
  EXPECT_THAT(csv_columns(csv, "n status gflops"),
              testing::MatchesRegex("8 (wrong|crash) [0-9.]+\n9 (wrong|crash) \n"));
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

TEST(Courses, AMacroReachesTheKernelAndItsReplay) {
  const Scratch folder;
  const std::string kernel = folder.write("sign.c", R"(
      void MyGemm(int m, int n, int k, double* a, int lda, double* b, int ldb, double* c, int ldc) { UPDATE; })");
  EXPECT_EQ(test_gemm(kernel + " --case 1 --define 'UPDATE=*c += *a * *b'").status, 0);
  EXPECT_THAT(test_gemm(kernel + " --case 1 --define 'UPDATE=*c -= *a * *b'").out,
              HasSubstr(" --define 'UPDATE=*c -= *a * *b' --case"));
}

TEST(Courses, ASourceFileMayDefineTheBlasCall) {
  const Scratch folder;
  const Finished run =
      test_gemm("--check-only --timeout 120 " + folder.write("stub.cpp", "extern \"C\" void dgemm_() {}"));
  EXPECT_THAT(run.out, ContainsRegex("stub: WRONG\n.*never adds any product"));
}

}  // namespace
