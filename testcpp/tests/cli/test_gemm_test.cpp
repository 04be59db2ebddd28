// ./test_gemm from the outside.
#include <algorithm>
#include <csignal>

#include "shell.h"

namespace {

TEST(TestGemm, EveryRungPassesAndTheReferencesAgree) {
  for (const auto& [name, shown] :
       {std::pair("builtin", "built-in"), {"netlib", "Netlib"}, {"openblas", "OpenBLAS"}, {"blis", "BLIS"}}) {
    // Every rung meets the built-in reference. The others need only show that they agree with it.
    const std::string rungs = std::string(name) == "builtin" ? "step1 step2 step3" : "naive simd tuned";
    const Finished run =
        test_gemm(rungs + " --check-only --ref " + name + " --seed " + std::to_string(name[1]));
    EXPECT_EQ(run.status, 0) << run.out << run.err;
    EXPECT_THAT(run.out, HasSubstr(std::string("Reference: ") + shown));
    EXPECT_THAT(run.out, ContainsRegex("naive +pass.*tuned +pass"));
    EXPECT_THAT(
        run.out,
        ContainsRegex("Parts of simd[^\n]*: pack_a pass, pack_b pass, micro_kernel pass, macro_kernel pass"));
  }
}

TEST(TestGemm, BadUsageGetsOneLineAndNoWork) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"12x 5 5", "bad size '12x'"},
      {"--sizes 12x", "bad size '12x'"},
      {"5 -5 5", "negative"},
      {"--sizes -5", "negative"},
      {"--sizes 99999999999999999999", "largest dimension"},
      {"1M 1M 1M", "GB of memory"},
      {"5 5", "M N K"},
      {"nosuch", "unknown kernel 'nosuch'"},
      {"Makefile", "neither"},
      {"--frobnicate", "unknown option '--frobnicate'"},
      {"-z", "unknown option '-z'"},
      {"--threads", "needs a value"},
      {"--threads 0", "--threads takes"},
      {"--suite huge", "unknown suite"},
      {"--precision q", "--precision takes"},
      {"--vs nosuch", "nosuch"},
      {"naive --ref nosuch", "--ref takes"},
      {"naive --precision s", "double precision only"},
      {"docs", "holds no .c"},
      {"naive --with step1/1_naive.cpp", "--with and --include need"},
      {"naive --include nosuch", "takes a folder"},
      {"--case 5,gamma=1", "bad case"},
      {"--explain --check-only", "needs timings"},
      {"naive --sanitize --counts a.csv", "--counts cannot go with --sanitize"},
      {"step1 --debug", "--debug takes one CPU kernel"},
      {"naive --check-only > /dev/full", "standard output"},
      {"--help >&-", "standard output"},
      {"--csv /no/such/folder/a.csv", "cannot write"},
      {"--csv step1", "folder"},
      {"--csv /dev/full", "No space"}};
  for (const auto& [arguments, message] : mistakes) {
    const Finished run = test_gemm(arguments);
    EXPECT_EQ(run.status, 2) << arguments;
    EXPECT_EQ(run.out, "") << arguments;
    EXPECT_THAT(run.err, HasSubstr(message));
    EXPECT_EQ(std::count(run.err.begin(), run.err.end(), '\n'), 1) << run.err;
  }
}

TEST(TestGemm, AMistakeCostsNoFile) {
  const Scratch folder;
  EXPECT_EQ(test_gemm("naive --csv " + folder.write("mine.cpp", "// my work\n")).status, 2);
  EXPECT_EQ(folder.read("mine.cpp"), "// my work\n");
  EXPECT_EQ(test_gemm("naive --precision s --csv " + folder.write("old.csv", "kernel,old\n")).status, 2);
  EXPECT_EQ(folder.read("old.csv"), "kernel,old\n");
}

TEST(TestGemm, TheCsvHasARowForEachKernelAndShape) {
  const Scratch folder;
  const Finished run = test_gemm(
      "simd testcpp/wrong/all_nan.cpp --sizes 8,20x7x30@3,0 --layout row --transa t --threads 2 --vs blis "
      "--budget 0.01 --csv " +
      folder.write("a.csv", ""));
  EXPECT_EQ(run.status, 1);
  const std::string csv = folder.read("a.csv");
  EXPECT_TRUE(csv.starts_with("kernel,precision,layout,transa,transb,m,n,k,threads,status,seconds,gflops,"));
  EXPECT_EQ(std::count(csv.begin(), csv.end(), '\n'), 1 + 3 * 3);
  EXPECT_THAT(csv_columns(folder.path / "a.csv", "kernel cause"),
              HasSubstr("simd \nall_nan unknown\nBLIS \n"));
  const bool busy = run.out.find("too busy") != std::string::npos;
  EXPECT_THAT(csv, ContainsRegex(std::string("\nsimd,d,row,t,n,20,7,30,2,pass,") +
                                 (busy ? "[0-9.e-]*,[0-9.e-]*," : "[0-9.e-]+,[0-9.e-]+,")));
  EXPECT_THAT(csv, ContainsRegex("\nBLIS,d,row,t,n,8,8,8,2,pass,[^\n]*,peer,"));
  EXPECT_THAT(csv, ContainsRegex("\nsimd,[^\n]*,[0-9.]+,[0-9.]+,[0-9.]*,[0-9.]+,[^\n]* -O3 [^\n]*./test_gemm "
                                 "simd [^\n]* --seed [0-9]"));
  EXPECT_THAT(csv, HasSubstr("\nall_nan,d,row,t,n,8,8,8,2,wrong,,,"));
}

TEST(TestGemm, ASlowKernelIsTimedOnFewerColumnsAndSaysSo) {
  const Finished run = test_gemm("naive 2000 2000 2000 --vs none --csv /dev/stderr");
  EXPECT_EQ(run.status, 0);
  SKIP_IF_BUSY(run);
  EXPECT_THAT(run.out, ContainsRegex("naive +pass\\*.*Too slow for the time budget"));
  EXPECT_THAT(run.err, HasSubstr("2000,2000,2000,1,partial,,"));
}

TEST(TestGemm, ChecksAndTimesABlasInEachOfItsPrecisions) {
  for (const char* precision : {"s", "d", "c", "z"}) {
    const Finished run =
        test_gemm(std::string("netlib --sizes 30 --vs none --budget 0.01 --precision ") + precision);
    EXPECT_EQ(run.status, 0) << run.out;
    EXPECT_THAT(run.out, ContainsRegex("Netlib +pass +[0-9]"));
  }
}

TEST(TestGemm, InProcessADebuggerWouldSeeTheCrashItself) {
  EXPECT_EQ(test_gemm("packed tuned --check-only --in-process").status, 0);
  EXPECT_EQ(
      shell("$BUILD/test_gemm testcpp/wrong/reads_past_a.cpp --check-only --in-process; exit $?").status,
      128 + SIGSEGV);
}

TEST(TestGemm, AKernelsExitIsNeverAPass) {
  EXPECT_EQ(test_gemm("testcpp/wrong/exits.cpp --check-only --in-process").status, 1);
}

TEST(TestGemm, WhatAKernelPrintsIsCutShort) {
  const Scratch folder;
  const Finished run = test_gemm("--case 400x400x1 " + folder.write("talks.c", R"(#include <stdio.h>
      void MyGemm(int m, int n, int k, double* a, int lda, double* b, int ldb, double* c, int ldc) {
        for (int at = 0; at < m * n; ++at) printf("entry %d\n", at), fputs("no end of line", stderr);
        for (int at = 0; at < m * n; ++at) c[at] += a[at % m] * b[at / m];
      })"));
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.out, ContainsRegex("^entry 0\nentry 1\n.*printed more.*talks +pass"));
  EXPECT_LT(run.out.size(), 30'000);
  EXPECT_LT(run.err.size(), 500'000);
}

// What was built for a card never falls back on the simulator.
TEST(TestGemm, ACudaPlugInWithoutNvccOrACardIsOneLineAndNeverAPass) {
  const Scratch folder;
  const Finished run =
      shell("CUDA_VISIBLE_DEVICES= NVCC=no-such-nvcc $BUILD/test_gemm " + folder.write("mine.cu.so", ""));
  EXPECT_EQ(run.status, 2);
  EXPECT_EQ(run.out, "");
  EXPECT_THAT(run.err,
              testing::MatchesRegex("test_gemm: cannot run CUDA kernels: (nvcc|no NVIDIA GPU)[^\n]*\n"));
}

TEST(TestGemm, AFileThatDoesNotBuildFailsAlone) {
  const Scratch folder;
  const Finished run = test_gemm("--check-only naive " + folder.write("typo.cpp", "void gemm( {") + " " +
                                 folder.write("signature.cpp", "void gemm(int, double*) {}"));
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, ContainsRegex("naive +pass\n +typo +BUILD-ERROR\n +signature +BUILD-ERROR"));
  EXPECT_THAT(run.err, HasSubstr("typo.cpp:1:"));
  EXPECT_THAT(run.out,
              ContainsRegex("signature: BUILD-ERROR.*void gemm.*square_dgemm.*bl_dgemm.*MY_MMult.*dgemm_"));
}

TEST(TestGemm, AFileNameIsNeverInterpreted) {
  const Scratch folder;
  const std::string file =
      folder.write("my work/=$(echo a) `b` \"c\" %.cpp", "#include \"step1/1_naive.cpp\"\n");
  const Finished run = test_gemm("--check-only '" + file + "'");
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, HasSubstr("=$(echo a) `b` \"c\" %  pass"));
}

}  // namespace
