// The proof that the tutor works: every wrong kernel is rejected, and no cause is ever a wrong one.
#include <csignal>
#include <map>

#include "shell.h"

namespace {

namespace fs = std::filesystem;

// The rest of the line after `label`.
std::string after(const std::string& text, const std::string& label) {
  const std::size_t at = text.find(label);
  return at == std::string::npos ? ""
                                 : text.substr(at + label.size(), text.find('\n', at) - at - label.size());
}

// The report breaks long sentences, and indents the rest.
std::string unwrapped(std::string text) {
  const std::string line_break = "\n" + std::string(17, ' ');
  for (std::size_t at = 0; (at = text.find(line_break, at)) != std::string::npos;)
    text.replace(at, line_break.size(), " ");
  return text;
}

std::string text_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

// The tutor's share of time follows --timeout, so a long one keeps a busy machine from changing its answers.
Finished diagnose(const std::string& arguments) {
  return test_gemm(arguments + " --check-only --timeout 120");
}

Finished replay(const Finished& run, const std::string& more) {
  return shell("\"$BUILD\"/test_gemm " + after(run.out, "Replay:        ./test_gemm") + more + "; exit $?");
}

TEST(Tutor, RejectsEveryWrongKernelAndNamesNoWrongCause) {
  std::map<std::string, std::string> wanted;
  std::string files;
  for (const auto& entry : fs::recursive_directory_iterator("testcpp/wrong")) {
    const fs::path& path = entry.path();
    if ((path.extension() != ".cpp" && path.extension() != ".c") || path.stem() == "hangs") continue;
#ifndef __x86_64__
    if (text_of(path).find("x86") != std::string::npos) continue;
#endif
    const std::string note = after(text_of(path), "// Cause: ");
    wanted[path.stem()] = note.substr(0, note.find('.'));
    files += path.string() + " ";
  }
  const Scratch folder;
  const std::string csv = folder.write("causes.csv", "");
  const Finished run =
      test_gemm(files + "--sizes 100 --budget 0.01 --vs none --seed 1 --timeout 120 --csv " + csv);
  EXPECT_EQ(run.status, 1);

  std::istringstream rows(csv_columns(csv, "kernel status cause"));
  std::map<std::string, int> spellings;
  int kernels = 0, with_cause = 0, named = 0;
  for (std::string kernel, status, cause; rows >> kernel >> status >> cause; ++kernels) {
    EXPECT_THAT(status, testing::AnyOf("wrong", "crash")) << kernel;
    EXPECT_THAT(cause, testing::AnyOf(wanted.at(kernel), "unknown")) << kernel;
    ++spellings[wanted.at(kernel)];
    with_cause += wanted.at(kernel) != "unknown";
    named += cause != "unknown";
  }
  EXPECT_EQ(kernels, wanted.size());
  EXPECT_GE(named, 0.9 * with_cause);
  for (const char* cause :
       {"dropped-tile", "store-past-edge", "read-past-edge", "mixed-sizes", "leading-dimension", "transposed",
        "overwrites-c", "beta-per-block", "reads-c", "alpha", "unaligned", "packing-mismatch",
        "padding-not-zeroed", "k-step", "float", "uninitialised", "race"}) {
    if (spellings.count(cause) || cause != std::string("unaligned")) {
      EXPECT_GE(spellings[cause], 2) << cause;
    }
  }
  for (const auto& [cause, count] : spellings)
    EXPECT_THAT(text_of("docs/tutor.md"), HasSubstr("`" + cause + "`"));

  for (const char* report : {"rows 8-10 were never written: m = 11 is not a multiple of your tile of 4",
                             "It uses A's leading dimension for C",
                             "block of k, which has 1024 steps",
                             "updates 8 x 4 entries where C is 1 x 1",
                             "read A(1, 0), one row past the end",
                             "read one element before B(0, 0)",
                             "it wrote A(0, 0), which is read-only",
                             "skips p = 128",
                             "--case 1x513x1\n",
                             "exit status 0",
                             "past the end of `packed_a`, a static buffer",
                             "block_not_whole_panels.cpp:6\n",
                             "step2/pack.h:",
                             "`column`, a local variable",
                             "is sizeof(double) missing?",
                             "Assertion `n % 2 == 0' failed",
                             "recursion that does not end",
                             "-O3 happens to hide",
                             "lacks A(1, 0) B(0, 0); it wrongly has A(0, 0) B(0, 0)",
                             "only after another call",
                             "but not with one thread",
                             "      8 ..........o\n"}) {
    EXPECT_TRUE(run.out.find(report) != std::string::npos ||
                unwrapped(run.out).find(report) != std::string::npos)
        << report;
  }
}

TEST(Tutor, EveryLessonThatItNamesExists) {
  std::istringstream links(
      shell("grep -rhoE '[a-z_0-9]{2,}[.]md#[a-z_-]+' testcpp/tutor testcpp/explain | sort -u | tr '#' ' '")
          .out);
  int count = 0;
  for (std::string page, anchor; links >> page >> anchor; ++count)
    EXPECT_THAT(shell("grep '^#' docs/" + page + " | tr -d \"',\" | tr 'A-Z ' a-z-").out,
                HasSubstr("#-" + anchor + "\n"))
        << page;
  EXPECT_GT(count, 8);
}

TEST(Tutor, AHangIsShrunkTooAndTheOthersStillRun) {
  const Finished run =
      test_gemm("testcpp/wrong/hangs.cpp simd --sizes 100 --timeout 2 --budget 0.01 --vs none");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(
      run.out,
      ContainsRegex("simd +pass +[0-9].*hangs: TIMEOUT\n.*A loop never ends.*hangs.cpp:[0-9].*--case 1x1x1"));
}

void expect_replay_to_show_same_bug(const std::string& kernel) {
  const Finished run = diagnose("testcpp/wrong/" + kernel), again = replay(run, " --timeout 120");
  EXPECT_EQ(again.status, 1) << kernel;
  EXPECT_THAT(again.out, HasSubstr("Likely cause:  " + after(run.out, "Likely cause:  ").substr(0, 30)))
      << kernel;
}

// A race shows only while its threads run at once.
TEST(Tutor, ARaceReplaysOnAQuietMachine) {
  expect_replay_to_show_same_bug("threads/openmp_shares_counter.c");
}

TEST(Tutor, TheReplayShowsTheSameBug) {
  for (const char* kernel :
       {"beta_for_each_block.cpp", "memory/stale_padding.cpp", "exits.cpp", "buffers/harmless_overflow.c"})
    expect_replay_to_show_same_bug(kernel);
  EXPECT_EQ(replay(diagnose("testcpp/wrong/reads_past_a.cpp"), " --in-process").status, 128 + SIGSEGV);
}

TEST(Tutor, OfTwoBugsTheCauseAndTheCaseAreOfOne) {
  const Scratch folder;
  const Finished run = diagnose(folder.write("two.c", R"(
      void MyGemm(int m, int n, int k, double* a, int lda, double* b, int ldb, double* c, int ldc) {
        for (int j = 0; j < n / 2 * 2; ++j) for (int p = 0; p < k; ++p) for (int i = 0; i < m; ++i)
          c[i + j * ldc] += a[i + p * lda] * b[p + j * k];
      })"));
  EXPECT_THAT(run.out, ContainsRegex("(dimension of B|index into B).*--case 1x2x1,padding=1\n"));
}

// `make test-sanitizers` runs this, since it has made that build already.
TEST(Sanitize, ShowsTheSanitizersOwnReport) {
  const Finished run = replay(diagnose("testcpp/wrong/writes_padding.cpp"), " --in-process --sanitize");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, ContainsRegex("WRITE of size 8.*writes_padding.cpp:7"));
}

TEST(Tutor, TheDebuggerOpensOnTheFailingCase) {
  const auto debug = [](const std::string& kernel, const std::string& commands) {
    return shell("printf '" + commands + "' | $BUILD/test_gemm --debug --timeout 120 testcpp/wrong/" + kernel)
        .out;
  };
  EXPECT_THAT(debug("beta_for_each_block.cpp", "print beta\\nprint A.cols\\n"),
              ContainsRegex("Breakpoint 1, gemm.*\\$1 = 0.75\n.*\\$2 = [0-9]+\n"));
  EXPECT_THAT(debug("reads_past_a.cpp", ""), ContainsRegex("SIGSEGV.*reads_past_a.cpp:[0-9]"));
}

TEST(Parts, EachIsJudgedAlone) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"panel(i, p) : 0;/panel(i, p) : 1;", "wrong wrong pass pass"},
      {"a += MR, b += NR/a += MR, b += MR", "pass pass wrong pass"},
      {"b + j \\* k/b", "pass pass pass wrong"}};
  for (const auto& [edit, verdicts] : mistakes) {
    const Scratch folder;
    const std::string here = folder.path;
    ASSERT_EQ(shell("cp step2/* " + here + " && sed -i 's/" + edit + "/' " + here + "/*").status, 0);
    const Finished run = diagnose(here + "/2_packed.cpp --csv " + here + "/parts.csv");
    EXPECT_EQ(run.status, 1) << edit;
    EXPECT_THAT(run.out, ContainsRegex("Parts of 2_packed \\(4 x 3\\): [^\n]*WRONG"));
    EXPECT_EQ(csv_columns(here + "/parts.csv", "pack_a pack_b micro_kernel macro_kernel mr nr a_panels"),
              verdicts + std::string(" 4 3 col\n"));
  }
}

TEST(Parts, AreCheckedBeforeThereIsAGemmAndTheGivenMicroKernelEarnsNothing) {
  const Scratch folder;
  const Finished run = diagnose(folder.write("half.cpp", R"(#include "step2/pack.h"
      Parts kernel_parts() { return {{6}, {2}, pack<6>, pack<3>, given_micro_kernel}; })"));
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("pack_a pass, pack_b WRONG, micro_kernel WRONG, macro_kernel not given"));
}

}  // namespace
