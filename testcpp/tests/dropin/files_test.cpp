// The library's files: what they export, and that they work wherever they are put.
#include <filesystem>
#include <memory>

#include "testcpp/tests/cli/shell.h"

namespace {

TEST(Library, ExportsOnlyItsPublicNames) {
  const std::string names =
      "nm -DC --defined-only $BUILD/lib/libgemmlab.so | cut -d' ' -f3- | cut -d'(' -f1 | ";
  const std::string routine = "[sdcz](gemm(t|tr|_batch_strided)?|(sy|he)(mm|rk|r2k)|tr[ms]m)";
  const std::string entry_point = "(scipy_)?(" + routine + "_|cblas_" + routine + ")(64_)?";
  EXPECT_EQ(shell(names + "grep -cxE '" + entry_point + "'").out, "320\n");  // 80 under each of four namings
  EXPECT_EQ(
      shell(names + "grep -vxE '" + entry_point + "|void gemmlab::gemm(_batched)?<.*' | LC_ALL=C sort").out,
      "gemmlab::gemm_strassen\ngemmlab::instruction_set\ngemmlab_get_num_threads\ngemmlab_set_num_threads\n");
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

// The working tree's tarball, unpacked away from the checkout. HOME is a folder beside it.
class Tarball : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    folder = std::make_unique<Scratch>();
    // `make dist` packs a commit, so the working tree is committed to a repository of the test's own.
    // The tree borrows our objects with their lists of headers, so make still misses any file that was left
    // out.
    const Finished unpacked = shell("here=" + folder->path.string() + R"( && mkdir $here/home &&
        unset MAKEFLAGS MAKELEVEL GIT_INDEX_FILE && git init -q --bare $here/git &&
        export GIT_DIR=$here/git GIT_WORK_TREE=$PWD HOME=$here/home && git add -A &&
        git -c user.name=Test -c user.email=test@example.org commit -qm Test &&
        make -s dist DIST='~/my lab.tar.gz' && tar xf ~/'my lab.tar.gz' -C $here && mv $here/gemmlab-* $here/lab &&
        mkdir -p $here/lab/$BUILD && cp $BUILD/settings $here/lab/$BUILD &&
        find $BUILD/lib -name '*.[od]' ! -path '*/cuda/*' | xargs cp --parents -t $here/lab)");
    ASSERT_EQ(unpacked.status, 0) << unpacked.err;
  }
  static void TearDownTestSuite() { folder.reset(); }

  static Finished run(const std::string& command) {
    return shell("unset MAKEFLAGS MAKELEVEL LD_LIBRARY_PATH && cd " + folder->path.string() +
                 " && export HOME=$PWD/home && " + command);
  }
  static Finished install(const std::string& variables) {
    return run("make -C lab install NVCC=none " + variables);
  }

  static inline std::unique_ptr<Scratch> folder;
  const std::string product = "19 22\n43 50\n";
};

TEST_F(Tarball, InstallsWhereTheUserMeant) {
  for (const auto& [variables, place] : {std::pair("PREFIX='~/.local'", "home/.local"),
                                         {"PREFIX='~'", "home"},
                                         {"DESTDIR='~/my  stage' PREFIX=/usr", "home/my  stage/usr"},
                                         {"DESTDIR=stage PREFIX=", "lab/stage"},
                                         {"PREFIX=\"-Ann's ~ lab\"", "lab/-Ann's ~ lab"}}) {
    const Finished installed = install(variables);
    EXPECT_EQ(installed.status, 0) << installed.err;
    EXPECT_TRUE(exists(folder->path / place / "lib/libgemmlab.so")) << variables;
  }
  EXPECT_THAT(install("PREFIX='~no-such-user/lab'").err, HasSubstr("no home folder ~no-such-user"));
  EXPECT_EQ(run("find . -name '~*'").out, "");
}

TEST_F(Tarball, RefreshesTheLoadersCacheOnlyForAFolderThatItLists) {
  folder->write("ldconfig", "if [ $# = 0 ]; then echo refreshed; else echo \"$HOME/listed/lib: (from)\"; fi");
  const std::string mock = " -s LDCONFIG='sh ../ldconfig'";
  EXPECT_THAT(install("PREFIX=$HOME/listed" + mock).out, HasSubstr("refreshed"));
  EXPECT_THAT(install("PREFIX=$HOME/other" + mock).out, Not(HasSubstr("refreshed")));
  EXPECT_THAT(install("DESTDIR=$HOME PREFIX=/listed" + mock).out, Not(HasSubstr("refreshed")));
}

TEST_F(Tarball, TheManualsLinesBuildAProgramThatRuns) {
  const Finished ran = run(R"(cp lab/lib/examples/multiply.c program.c &&
      grep -m 1 '^make install' lab/docs/library.md | (cd lab && NVCC=none sh) >&2 &&
      grep -E '^(export|cc) ' lab/docs/library.md | sed '/^cc/s/ *#.*//; /^cc/s/$/ \&\& .\/a.out/' | sh)");
  EXPECT_EQ(ran.out, product + product) << ran.err;
}

TEST_F(Tarball, ProgramsFindTheLibrariesFromAnyFolder) {
  ASSERT_EQ(install("PREFIX='../my #1'").status, 0);
  // The CUDA library takes minutes to build, and linking works the same with a stand-in.
  folder->write("stand_in.c", "int stand_in;");
  folder->write("empty.c", "int main(void) { return 0; }");
  const Finished ran = run(R"sh(export PKG_CONFIG_PATH='my #1/lib/pkgconfig' &&
      cc -shared stand_in.c -o 'my #1/lib/libgemmlab_cuda.so' &&
      head -1 "$PKG_CONFIG_PATH/gemmlab.pc" | cat - lab/lib/package/gemmlab_cuda.pc > "$PKG_CONFIG_PATH/gemmlab_cuda.pc" &&
      for names in gemmlab gemmlab_opencl gemmlab_cuda 'gemmlab gemmlab_opencl gemmlab_cuda'; do
        eval "cc empty.c -Wl,--no-as-needed $(pkg-config --cflags --libs $names)" && (cd home && ../a.out) || exit
      done)sh");
  EXPECT_EQ(ran.status, 0) << ran.err;
}

TEST_F(Tarball, ItsExamplesRunFromAStagedInstallation) {
  ASSERT_EQ(install("DESTDIR=$PWD/staged PREFIX='/opt/my lab'").status, 0);
  const Finished ran =
      run(R"(prefix="$PWD/staged/opt/my lab" && export PKG_CONFIG_PATH="$prefix/lib/pkgconfig" &&
      eval c++ -std=c++17 lab/lib/examples/multiply.cpp $(pkg-config --cflags --libs gemmlab) && ./a.out &&
      { cmake -S lab/lib/examples -B built "-DCMAKE_PREFIX_PATH=$prefix" && cmake --build built &&
        cmake --install built --prefix programs; } >&2 &&
      built/multiply_c && programs/bin/multiply_cpp)");
  EXPECT_EQ(ran.out, product + product + product) << ran.err;
}

}  // namespace
