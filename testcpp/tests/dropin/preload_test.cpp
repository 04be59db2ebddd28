// Other people's programs, with the library preloaded over the reference BLAS.
#include <fstream>
#include <regex>

#include "testcpp/tests/cli/shell.h"

namespace {

// A mistyped preload would pass every test, so the loader must say that it bound each of `symbols` to us.
Finished preloaded(const std::string& command, const std::vector<std::string>& symbols) {
  const Scratch folder;
  Finished run = shell("export PROJECT=$PWD BUILD=$(realpath $BUILD) && cd " + folder.path.string() +
                       " && export LD_LIBRARY_PATH=$SYSTEM_LIBRARIES/lapack:$SYSTEM_LIBRARIES/blas"
                       " LD_PRELOAD=$BUILD/lib/libgemmlab.so LD_DEBUG=bindings LD_DEBUG_OUTPUT=bindings && " +
                       command);
  const std::string bound = shell("grep -h ' to .*libgemmlab' " + folder.path.string() + "/bindings.*").out;
  for (const std::string& symbol : symbols) EXPECT_NE(bound.find('`' + symbol + '\''), bound.npos) << symbol;
  return run;
}

long count(const std::string& text, const std::string& word) {
  const std::regex pattern(word);
  return std::distance(std::sregex_iterator(text.begin(), text.end(), pattern), {});
}

// The testers exit 0 whatever they find. `edit` is a sed script for their input.
long netlib_passes(const std::string& edit) {
  long passes = 0;
  for (const std::string x : {"s", "d", "c", "z"}) {
    std::vector<std::string> routines = {"gemm", "symm", "trmm", "trsm", "syrk", "syr2k"}, fortran, c;
    if (x == "c" || x == "z") routines.insert(routines.end(), {"hemm", "herk", "her2k"});
    for (const std::string& routine : routines)
      fortran.push_back(x + routine + "_"), c.push_back("cblas_" + x + routine);
    const auto tester = [&](const std::string& program, const std::string& input) {
      return "sed '" + edit + "' $SYSTEM_LIBRARIES/blas/" + input + " | $SYSTEM_LIBRARIES/blas/" + program;
    };
    for (const Finished& run :
         {preloaded(tester("xblat3" + x, x + "blat3.in") + " && cat " + x + "blat3.out", fortran),
          preloaded(tester("x" + x + "cblat3", x + "in3"), c)}) {
      EXPECT_THAT(run.out, Not(HasSubstr("***")));
      EXPECT_THAT(run.out, Not(HasSubstr("FAILED")));
      passes += count(run.out, "PASSED");
    }
  }
  return passes;
}

TEST(Netlib, TheEightTestersPass) { EXPECT_EQ(netlib_passes(""), 150); }

TEST(Netlib, TheyPassOnLargerSizesToo) {
  EXPECT_EQ(netlib_passes("s/^[0-9] *NUMBER OF VALUES OF N/3/; s/^.* VALUES OF N$/7 17 35/"), 150);
}

// A child that is forked while another thread initialises a function's static would wait for it forever.
TEST(Fork, NoCallWaitsOnAStaticsGuard) {
  const std::string imported = shell("nm -D --undefined-only $BUILD/lib/libgemmlab.so").out;
  EXPECT_THAT(imported, HasSubstr("pthread_create"));
  EXPECT_THAT(imported, Not(HasSubstr("__cxa_guard")));
}

TEST(Lapack, FactorsRight) {
  const Finished run = preloaded("$BUILD/lapack_user 700", {"dgemm_", "dtrsm_", "dsyrk_"});
  EXPECT_EQ(run.status, 0) << run.out;
}

TEST(Numpy, MultipliesAndSolvesRight) {
  const Finished run =
      preloaded("/usr/bin/python3 $PROJECT/scripts/tests/numpy_user.py",
                {"cblas_sgemm", "cblas_dgemm", "cblas_cgemm", "cblas_zgemm", "cblas_dsyrk", "ztrsm_"});
  EXPECT_EQ(run.status, 0) << run.err;
}

// It brings a BLAS of its own, with other names and 64-bit integers.
TEST(Numpy, FromPipDoesToo) {
  const Finished run = preloaded(
      "$PROJECT/build/venv/bin/python3 $PROJECT/scripts/tests/numpy_user.py",
      {"scipy_cblas_sgemm64_", "scipy_cblas_dgemm64_", "scipy_cblas_zgemm64_", "scipy_cblas_dsyrk64_"});
  EXPECT_EQ(run.status, 0) << run.err;
}

}  // namespace
