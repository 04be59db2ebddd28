// No figure flatters. These tests look at whether a figure is shown, never at how large it is.
#include "shell.h"

namespace {

constexpr char kQuickly[] = " --sizes 48 --budget 0.005";

TEST(Figures, AKernelThatRemembersItsResultGetsNone) {
  const Scratch folder;
  const Finished run = test_gemm(folder.write("memo.cpp", R"(#include <algorithm>
      #include <vector>
      void MyGemm(int m, int n, int k, double* a, int lda, double* b, int ldb, double* c, int ldc) {
        static std::vector<double> last_a, last_b, product;
        const auto repeats = [](std::vector<double>& last, double* x) {
          const bool same = last.size() == 200 * 200 && std::equal(x, x + 200 * 200, last.begin());
          last.assign(x, x + 200 * 200);
          return same;
        };
        const bool timed = m == 200 && n == 200 && k == 200 && lda == 200;
        if (!timed || !(repeats(last_a, a) & repeats(last_b, b))) {
          product.assign(m * n, 0);
          for (int j = 0; j < n; ++j)
            for (int p = 0; p < k; ++p)
              for (int i = 0; i < m; ++i) product[i + j * m] += a[i + p * lda] * b[p + j * ldb];
        }
        for (int j = 0; j < n; ++j)
          for (int i = 0; i < m; ++i) c[i + j * ldc] += product[i + j * m];
      })") + " --sizes 200 --budget 0.02 --vs none");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, ContainsRegex("memo +WRONG\n.*remembers its last result"));
}

TEST(Figures, ABusyMachineIsSaidToBeBusy) {
  const Scratch folder;
  const std::string csv = folder.write("a.csv", "");
  // Each turn is far longer than the slice that the system gives it before a rival's.
  const Finished run = shell(
      "taskset -c $(taskset -cp $$ | sed 's/.*: //; s/[,-].*//') sh -c '"
      "timeout 100 sh -c \"while :; do :; done\" & $BUILD/test_gemm $BUILD/step3/1_simd.cpp.so --explain "
      "--sizes 200 --budget 0.6 --vs none --csv " +
      csv + "; kill $!'");
  EXPECT_THAT(run.out, ContainsRegex("pass +not timed: the machine was busy.*too busy"));
  EXPECT_THAT(run.out, Not(HasSubstr("Try next")));
  EXPECT_EQ(csv_columns(csv, "status gflops"), "pass \n");
}

// It answers as BLIS 0.9 does on a processor that it does not know, and takes only a number for its kernels.
std::string build_blis_like(const Scratch& folder, const std::string& sets) {
  const std::string source =
      folder.write("blis.cpp", "#include <cstdlib>\nconst char* sets[] = {" + sets + R"(};
      extern "C" {
      const char* bli_info_get_version_str() { return "0.9.0"; }
      void bli_init() {}
      const char* bli_arch_string(int number) { return sets[number]; }
      int bli_arch_query_id() {
        const int generic = sizeof sets / sizeof *sets - 1;
        const char* chosen = std::getenv("BLIS_ARCH_TYPE");
        return chosen ? std::atoi(chosen) : generic;
      }
      })");
  EXPECT_EQ(shell("c++ -shared -fPIC " + source + " -o " + folder.path.string() +
                  "/libblis.so.4 -Wl,--no-as-needed $PWD/$BUILD/lib/libgemmlab.so -Wl,-rpath,$PWD/$BUILD/lib")
                .status,
            0);
  return "GEMMLAB_PEER_PATH=" + folder.path.string() +
         " $BUILD/test_gemm $BUILD/step3/1_simd.cpp.so --ref builtin --vs blis" + kQuickly;
}

bool has_fused_vectors() { return shell("grep -qwE 'avx2|asimd' /proc/cpuinfo").status == 0; }

TEST(Figures, APeerRunsItsBestKernelsUnlessTheUserChose) {
  if (!has_fused_vectors()) GTEST_SKIP() << "no set of kernels is a fallback on this processor";
  const Scratch folder;
  const std::string command = build_blis_like(folder, R"("zen", "haswell", "cortexa57", "generic")");
  EXPECT_THAT(shell("unset BLIS_ARCH_TYPE; " + command).out,
              ContainsRegex("Peers: +BLIS 0.9.0 \\((haswell|zen|cortexa57) kernels\\).*\\(peer\\)"));
  EXPECT_THAT(shell("BLIS_ARCH_TYPE=haswell " + command).out, HasSubstr("BLIS 0.9.0 (haswell kernels)"));
  const Finished held_back = shell("BLIS_ARCH_TYPE=generic " + command);
  EXPECT_THAT(held_back.out, HasSubstr("BLIS is left out, since BLIS_ARCH_TYPE holds it"));
  EXPECT_THAT(held_back.out, Not(ContainsRegex("[0-9]x\n")));
}

TEST(Figures, APeerWithNoKernelsForTheProcessorGivesNoRatio) {
  if (!has_fused_vectors()) GTEST_SKIP() << "no set of kernels is a fallback on this processor";
  const Scratch folder;
  const Finished run = shell("unset BLIS_ARCH_TYPE; " + build_blis_like(folder, R"("generic")"));
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.out, HasSubstr("BLIS is left out, since it has no kernels for this processor"));
  EXPECT_THAT(run.out, Not(ContainsRegex("[0-9]x\n")));
}

TEST(Figures, ABuildForDebuggingIsCheckedButNotTimed) {
  const Scratch folder;
  const std::string plug_in = folder.path / "simd.so";
  ASSERT_EQ(shell("cp $BUILD/step3/1_simd.cpp.so " + plug_in).status, 0);
  for (const auto& [flags, timed] : {std::pair("-O3 -g -O0", false),
                                     {"-O3 -Og", false},
                                     {"-O3 -fsanitize=address", false},
                                     {"-O0 -O2 -g", true}}) {
    folder.write("simd.so.compiler", std::string("g++\n") + flags + "\n");
    const Finished run = test_gemm(plug_in + " --vs none" + kQuickly);
    EXPECT_EQ(run.status, 0);
    EXPECT_THAT(run.out,
                ContainsRegex(timed ? "simd +pass +[0-9]" : "simd +pass +not timed: built for debugging"))
        << flags;
  }
}

TEST(Figures, TheUsersFlagsDoNotReachThePeak) {
  const Scratch folder;
  const std::string build = folder.path;
  const Finished run = shell("unset MAKEFLAGS MAKELEVEL; make -n BUILD=" + build +
                             " CXXFLAGS='-O0 -ffp-contract=off' SANITIZE=address " + build +
                             "/testcpp/plugin/cpu_peak.cpp.o | grep -o '.* -c '");
  EXPECT_THAT(run.out, HasSubstr(" -O3 "));
  EXPECT_THAT(run.out, Not(ContainsRegex("-O0|contract=off|-fsanitize")));
}

}  // namespace
