// The library's files: what they export, and that they work wherever they are put.
#include <filesystem>

#include "testcpp/cli/shell.h"

namespace {

TEST(Library, ExportsOnlyItsPublicNames) {
  const std::string names =
      "nm -DC --defined-only $BUILD/lib/libgemmlab.so | cut -d' ' -f3- | cut -d'(' -f1 | ";
  const std::string routine = "[sdcz](gemm(t|tr|_batch_strided)?|(sy|he)(mm|rk|r2k)|tr[ms]m)";
  EXPECT_EQ(shell(names + "grep -cxE '" + routine + "_|cblas_" + routine + "'").out, "80\n");
  EXPECT_EQ(
      shell(names + "grep -vxE '" + routine + "_|cblas_" + routine + "|void gemmlab::gemm(_batched)?<.*'")
          .out,
      "gemmlab::gemm_strassen\ngemmlab::instruction_set\n");
  EXPECT_EQ(shell(names + "grep -cE '^void gemmlab::gemm(_batched)?<(std::complex<)?(float|double)'").out,
            "8\n");
}

// Any other symbol could be merged with a baseline object's, and then run on a processor too old for it.
TEST(Library, EachInstructionSetsObjectDefinesOnlyItsTable) {
  const Finished run =
      shell("cd $BUILD/lib/cpu/kernels && nm -gC --defined-only -j $(ls *.o | grep -v dispatch)");
  EXPECT_THAT(run.out, testing::MatchesRegex("(gemmlab::k[A-Z][a-z0-9]+\n)+"));
}

// The checks put guard pages right at each operand's end.
TEST(Library, PassesTheChecksInEachPrecisionAndInstructionSet) {
  for (const std::string set : {"", "generic", "AVX2"}) {
    for (const std::string precision : {"s", "d", "c", "z"}) {
      const Finished run = shell("GEMMLAB_ISA=" + set +
                                 " $BUILD/test_gemm $BUILD/lib/libgemmlab.so --check-only "
                                 "--seed 1 --threads 3 --sizes 300 --precision " +
                                 precision);
      EXPECT_EQ(run.status, 0) << set << run.out;
    }
  }
}

TEST(Library, SaysWhenItCannotUseTheInstructionSetAskedFor) {
  const Finished run = shell("GEMMLAB_ISA=mmx $BUILD/test_gemm $BUILD/lib/libgemmlab.so --check-only");
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.err, HasSubstr("GEMMLAB_ISA=mmx is not"));
}

TEST(Library, NamesAnInvalidArgumentItselfIfTheProgramHasNoHandler) {
  const Scratch folder;
  folder.write("wrong.c", R"(#include <gemmlab/blas.h>
    #include <gemmlab/cblas.h>
    int main(void) {
      float x = 7;
      int one = 1, zero = 0;
      sgemm_("N", "N", &one, &one, &one, &x, &x, &one, &x, &zero, &x, &x, &one);
      cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, -1, -1, 1, 1, &x, 1, &x, 1, 0, &x, 1);
      return (int)x;
    })");
  const std::string here = folder.path;
  const Finished run =
      shell("cc -std=c99 -pedantic-errors -Ilib/include " + here + "/wrong.c $BUILD/lib/libgemmlab.so -o " +
            here + "/wrong && LD_LIBRARY_PATH=$BUILD/lib " + here + "/wrong");
  EXPECT_EQ(run.status, 7);
  EXPECT_EQ(run.err,
            "gemmlab: on entry to SGEMM parameter number 10 had an illegal value\n"
            "gemmlab: on entry to cblas_sgemm parameter number 4 had an illegal value\n");
}

// Away from the checkout, and with a space in the path.
TEST(Tarball, InstallsAndItsExamplesRun) {
  const Scratch folder;
  const std::string here = folder.path;
  if (!std::filesystem::exists(".git")) GTEST_SKIP() << "`make dist` needs a git checkout";
  ASSERT_EQ(shell("make -s dist DIST=" + here + "/lab.tar.gz").status, 0);
  const std::string enter =
      "unset BUILD MAKEFLAGS MAKELEVEL && cd " + here + " && export PREFIX=\"$PWD/staged/opt/my lab\" && ";
  Finished run = shell(enter +
                       "tar xf lab.tar.gz && make -C gemmlab-* install NVCC=none CXXFLAGS=-O1 "
                       "DESTDIR=$PWD/staged PREFIX='/opt/my lab'");
  ASSERT_EQ(run.status, 0) << run.err;

  const std::string expected = "19 22\n43 50\n19 22\n43 50\n";
  run = shell(enter +
              "export PKG_CONFIG_PATH=\"$PREFIX/lib/pkgconfig\" LD_LIBRARY_PATH=\"$PREFIX/lib\" && "
              "eval cc gemmlab-*/lib/examples/multiply.c $(pkg-config --cflags --libs gemmlab) && ./a.out && "
              "eval c++ -std=c++17 gemmlab-*/lib/examples/multiply.cpp $(pkg-config --cflags --libs gemmlab) "
              "&& ./a.out");
  EXPECT_EQ(run.out, expected) << run.err;
  run = shell(enter +
              "(cmake -S gemmlab-*/lib/examples -B built \"-DCMAKE_PREFIX_PATH=$PREFIX\" && cmake --build "
              "built) >&2 && "
              "built/multiply_c && built/multiply_cpp");
  EXPECT_EQ(run.out, expected) << run.err;
}

}  // namespace
