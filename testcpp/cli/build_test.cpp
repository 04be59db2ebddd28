// What the build promises: to students, and about the library's files.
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

TEST(Library, OnceInstalledLinksThroughPkgConfig) {
  const Scratch folder;
  folder.write("use.c", R"(#include <gemmlab/blas.h>
    int main(void) {
      double a = 6, b = 7, c = 0, one = 1;
      int n = 1;
      dgemm_("N", "N", &n, &n, &n, &one, &a, &n, &b, &n, &one, &c, &n);
      return (int)c;
    })");
  const std::string here = folder.path;
  const Finished run =
      shell("make install NVCC=none BUILD=$BUILD DESTDIR=" + here + " PREFIX=/opt/x >&2 && cd " + here +
            " && cc use.c $(PKG_CONFIG_PATH=opt/x/lib/pkgconfig pkg-config --cflags --libs gemmlab)"
            " && LD_LIBRARY_PATH=opt/x/lib ./a.out");
  EXPECT_EQ(run.status, 42) << run.err;
}

TEST(Library, PassesTheChecksWithEachInstructionSet) {
  for (const char* name : {"", "generic", "AVX2"}) {
    const Finished run =
        shell(std::string("GEMMLAB_ISA=") + name +
              " $BUILD/test_gemm $BUILD/lib/libgemmlab.so --check-only --threads 3 --sizes 700");
    EXPECT_EQ(run.status, 0) << run.out;
  }
}

TEST(Library, SaysWhenItCannotUseTheInstructionSetAskedFor) {
  const Finished run = shell("GEMMLAB_ISA=mmx $BUILD/test_gemm tuned --check-only");
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.err, HasSubstr("GEMMLAB_ISA=mmx is not"));
}

TEST(Library, ExportsOnlyItsPublicNames) {
  EXPECT_EQ(
      shell("nm -DC --defined-only $BUILD/lib/libgemmlab.so | cut -d' ' -f3 | cut -d'(' -f1 | sort -u").out,
      "dgemm_\ngemmlab::gemm\ngemmlab::instruction_set\n");
}

// Any other symbol could be merged with a baseline object's, and then run on a processor too old for it.
TEST(Library, EachInstructionSetsObjectDefinesOnlyItsTable) {
  const Finished run =
      shell("cd $BUILD/lib/kernels && nm -gC --defined-only -j $(ls *.o | grep -v dispatch)");
  EXPECT_THAT(run.out, testing::MatchesRegex("(gemmlab::k[A-Z][a-z0-9]+\n)+"));
}

}  // namespace
