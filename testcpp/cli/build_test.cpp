// What the build promises: to students.
#include "shell.h"

namespace {

TEST(Build, ANewFileRunsWithNoListToEditAndIsNeverStale) {
  const Scratch tree;
  const std::string enter = "cd " + tree.path.string() + " && unset BUILD MAKEFLAGS MAKELEVEL && ";
  ASSERT_EQ(shell("cp -r Makefile lib ref step1 step2 step3 testcpp " + tree.path.string()).status, 0);
  tree.write("step1/factor.h", "constexpr double kFactor = 1;\n");
  const std::string kernel =
      "#include \"factor.h\"\n#include \"testcpp/wrong/wrong.h\"\n"
      "void gemm(double alpha, In A, In B, double beta, Out C) { plain_gemm(alpha * kFactor, A, B, beta, C); "
      "}\n";
  tree.write("step1/mine.cpp", kernel);
  tree.write("step1/mine copy.cpp", kernel);

  Finished run = shell(enter + "make step1 && ./test_gemm --check-only");
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, ContainsRegex("register_tile +pass\n +mine copy +pass\n +mine +pass\n$"));

  tree.write("step1/factor.h", "constexpr double kFactor = 2;\n");
  run = shell(enter + "./test_gemm --check-only");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, ContainsRegex("mine copy +WRONG\n +mine +WRONG"));

  tree.write("step1/factor.h", "no longer C++\n");
  EXPECT_THAT(shell(enter + "./test_gemm --check-only naive mine").out,
              ContainsRegex("naive +pass\n +mine +BUILD-ERROR"));
}

}  // namespace
