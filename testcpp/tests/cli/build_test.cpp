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

  // A file that is moved in keeps its time, which is earlier than the build's.
  tree.write("older.h", "constexpr double kFactor = 1;\n");
  run = shell(enter +
              "touch -t 200101010000 older.h && mv older.h step1/factor.h && ./test_gemm --check-only mine");
  EXPECT_THAT(run.out, ContainsRegex("mine +pass"));
  tree.write("older.cpp", "#include \"testcpp/wrong/all_nan.cpp\"\n");
  run = shell(enter +
              "touch -t 200101010000 older.cpp && mv older.cpp step1/2_loop_order.cpp && ./test_gemm "
              "--check-only loop_order");
  EXPECT_THAT(run.out, ContainsRegex("loop_order +WRONG"));

  tree.write("step1/factor.h", "no longer C++\n");
  EXPECT_THAT(shell(enter + "./test_gemm --check-only naive mine").out,
              ContainsRegex("naive +pass\n +mine +BUILD-ERROR"));
}

}  // namespace
