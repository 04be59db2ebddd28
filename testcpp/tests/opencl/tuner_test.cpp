// The tuner: its search, its files, the command and the call.
#include <gemmlab/cpus.h>
#include <gemmlab/tuner.h>

#include <set>

#include "testcpp/harness/problem/random.h"
#include "testcpp/tests/cli/shell.h"
#include "testcpp/tuner/duel.h"
#include "testcpp/tuner/search.h"
#include "testcpp/tuner/tuning_file.h"

namespace lab {
namespace {

TEST(Search, ClimbsAHillInFewTrialsAndThenTriesEverythingOnce) {
  const std::vector<long> five{0, 1, 2, 3, 4};
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Random random(seed);
    const tuning::Values top{{"A", random.between(0, 4)},
                             {"B", random.between(0, 4)},
                             {"C", random.between(0, 4)},
                             {"D", random.between(0, 4)}};
    const tuning::Space space{.parameters = {{"A", 2, five}, {"B", 2, five}, {"C", 2, five}, {"D", 2, five}}};
    Search search(space.parameters, {space.standard()}, seed);
    std::set<tuning::Values> tried;
    while (const std::optional<tuning::Values> values = search.next()) {
      EXPECT_TRUE(!tried.empty() || values == space.standard());
      EXPECT_TRUE(tried.insert(*values).second);
      EXPECT_TRUE(values != top || tried.size() <= 60) << tried.size();
      double speed = 100;
      for (const auto& [name, value] : *values) speed *= 1 - 0.1 * double(std::abs(value - top.at(name)));
      search.report(values != top && random.bits() % 20 == 0 ? 0 : speed);
    }
    EXPECT_EQ(tried.size(), 625);
  }
}

TEST(Duel, NoiseSeldomWinsAndAClearGainNearlyAlwaysDoes) {
  Random random(1);
  const auto wins_in_1000 = [&](double gain, int noise_percent) {
    const auto noisy = [&](double seconds) {
      return seconds * double(100 + random.between(0, noise_percent));
    };
    int wins = 0;
    for (int time = 0; time < 1000; ++time) {
      Duel duel(Duel::kMostRounds);
      while (!duel.is_over()) duel.add_round(noisy(1), noisy(gain));
      wins += duel.is_won();
    }
    return wins;
  };
  EXPECT_LE(wins_in_1000(1, 200), 5);
  EXPECT_EQ(wins_in_1000(1.01, 0), 0);
  EXPECT_GE(wins_in_1000(1.1, 10), 950);
}

const tuning::Space kSpace{"mine", "Some Card", 'd', {{"KC", 128, {64, 128, 256}}, {"MC", 96, {48, 96}}}};
const tuning::Values kWinner{{"KC", 256}, {"MC", 48}};

std::string fault_in(const std::string& text, const tuning::Space& space = kSpace) {
  const Scratch folder;
  tuning::Values values;
  const std::string fault = tuning::fault_in(tuning::Record::read(folder.write("file", text)), space, values);
  return fault.empty() && values != kWinner ? "it gave other values" : fault;
}

// As version 1 wrote it. Every later release must read this.
const std::string kStored =
    "device = Some Card\nformat = gemmlab tuning 1\nkernel = mine\nparameter KC = 256\nparameter MC = 48\n"
    "precision = d\nsource = library\nchecksum = 3243883031\n";

TEST(TuningFile, ReadsWhatWasWrittenHoweverAnEditorSavedIt) {
  const Scratch folder;
  write_tuning_file(folder.path, kSpace, kWinner);
  EXPECT_EQ(folder.read("mine.d.Some-Card.tuning"), kStored);
  std::string resaved = "\xef\xbb\xbf# mine = the best\n\n";
  for (const char c : kStored) resaved += c == '\n' ? " \r\n" : std::string(1, c);
  EXPECT_EQ(fault_in(kStored), "");
  EXPECT_EQ(fault_in(resaved), "");
}

TEST(TuningFile, NoDamageGoesUnnoticed) {
  for (std::size_t at = 0; at + 1 < kStored.size(); ++at) {
    std::string changed = kStored;
    changed[at] ^= 1;
    for (const std::string& text : {changed, kStored.substr(0, at)})
      EXPECT_THAT(fault_in(text), testing::AllOf(testing::Ne(""), testing::Ne("it gave other values")))
          << text;
  }
}

TEST(TuningFile, AForeignOneIsRefusedWithTheReason) {
  EXPECT_THAT(fault_in(kStored, {"mine", "Other Card", 'd', kSpace.parameters}),
              HasSubstr("device 'Some Card'"));
  EXPECT_THAT(fault_in(kStored, {"mine", "Some Card", 's', kSpace.parameters}), HasSubstr("precision 'd'"));
  EXPECT_THAT(fault_in(kStored, {"mine", "Some Card", 'd', {{"KC", 64, {64}}}}),
              HasSubstr("KC cannot be '256'"));
  EXPECT_THAT(fault_in("format = gemmlab tuning 2\n"), HasSubstr("its format is"));
}

class Tuner : public testing::Test {
 protected:
  Finished run(const std::string& command) const {
    return shell("export GEMMLAB_TUNING=" + (folder.path / "tuning").string() + "; " + command);
  }
  // The budget is never reached, so that a busy machine tries as many candidates as an idle one.
  Finished tune(const std::string& arguments) const {
    return run("$BUILD/tune_gemm --budget 9999 --csv " + csv + " " + arguments);
  }

  // `slip` ends a plain kernel, and `helpers` stand before it. Both may leave marks in FOLDER.
  std::string kernel(const std::string& choices, const std::string& slip,
                     const std::string& helpers = "") const {
    return folder.write("mine.c", "#include <signal.h>\n#include <unistd.h>\n#define WAY 1  // tune: " +
                                      choices + "\n#include <sys/stat.h>\n#define FOLDER \"" +
                                      folder.path.string() + "\"\n" + helpers + R"(
        void MY_MMult(int m, int n, int k, double* a, int lda, double* b, int ldb, double* c, int ldc) {
          for (int j = 0; j < n; ++j) for (int p = 0; p < k; ++p) for (int i = 0; i < m; ++i)
            c[i + j * ldc] += a[i + p * lda] * b[p + j * ldb];
        )" + slip + "\n}\n");
  }

  Scratch folder;
  const std::string csv = folder.path / "trials.csv";
};

TEST_F(Tuner, GoesOnPastEveryKindOfFailureAndLaterRunsUseTheWinner) {
  const std::string mine = kernel("2 3 4 5", R"(_Static_assert(WAY != 1, "too wide");
      if (WAY == 2) raise(SIGABRT);
      if (WAY == 3) pause();
      if (WAY == 4 && m == 67) c[0] += 1;)");
  const Finished search = tune(mine + " 32 --timeout 3");
  EXPECT_EQ(search.status, 0) << search.err;
  const std::string rows = csv_columns(csv, "WAY status reason");
  for (const char* row : {"1 invalid build-error: [^\n]*too wide", "2 invalid crash", "3 invalid timeout",
                          "4 invalid wrong at 67 x", "5 pass"})
    EXPECT_THAT(rows, ContainsRegex(row));
  EXPECT_THAT(run("$BUILD/test_gemm --check-only " + mine).out,
              ContainsRegex("Tuned: +mine with WAY = 5.*mine +pass"));

  const Finished edited = run("echo >> " + mine + "; $BUILD/test_gemm --check-only " + mine);
  EXPECT_THAT(edited.err, ContainsRegex("not using [^ ]*tuning/mine.d.*the kernel has changed"));
  EXPECT_THAT(edited.out, HasSubstr("BUILD-ERROR"));
}

TEST_F(Tuner, AnInterruptKeepsTheBestSoFar) {
  const Finished search = tune(kernel("2 3", "if (WAY == 2) kill(getppid(), SIGINT), _exit(1);") + " 32");
  EXPECT_EQ(search.status, 130);
  EXPECT_EQ(csv_columns(csv, "WAY status"), "1 pass\n");
  EXPECT_THAT(run("cat $GEMMLAB_TUNING/*").out, HasSubstr("parameter WAY = 1\n"));
}

TEST_F(Tuner, SavesOnlyRealGainsAndKeepsThemThroughASearchThatFindsNone) {
  // It replaces steady_clock::now(), so that nothing depends on the machine. A LUCK of 2 is faster only in
  // the first process that is timed, which is the search's. A WAY of 2 is truly faster, but only with 200
  // rows.
  const std::string mine = kernel("2", "if (n == 3 && k == 5 && m >= 200) pass_time(m);", R"(
      #define LUCK 1  // tune: 2
      static long nanoseconds;
      __attribute__((visibility("hidden"))) long _ZNSt6chrono3_V212steady_clock3nowEv(void) { return nanoseconds; }
      static void pass_time(int m) {
        static int calls, lucky;
        char mark[] = {'0' + WAY, '0' + m % 10, 0};
        if (LUCK == 2 && calls++ == 0) lucky = chdir(FOLDER) == 0 && mkdir(mark, 0700) == 0;
        nanoseconds += 1000000 * (30 - 15 * lucky - 10 * (WAY == 2 && m == 200));
      })");
  EXPECT_THAT(tune(mine + " 200 3 5").out, ContainsRegex("Best: LUCK = 1, WAY = 2, .* 1.50x the untuned"));
  const std::string saved = run("cat $GEMMLAB_TUNING/*").out;
  EXPECT_THAT(saved, HasSubstr("parameter LUCK = 1\nparameter WAY = 2\n"));
  EXPECT_THAT(tune(mine + " 201 3 5").out, HasSubstr("Nothing was clearly faster than the earlier winner"));
  EXPECT_EQ(run("cat $GEMMLAB_TUNING/*").out, saved);
  EXPECT_THAT(tune(mine + " 201 3 5 --only LUCK=2").out, HasSubstr("Best: LUCK = 2, WAY = 2"));
}

TEST_F(Tuner, AChampionThatFailsLaterLeavesTheFile) {
  // Only a duel runs the timed shape in a second process.
  const std::string mine = kernel("2", R"(static int calls;
      if (WAY == 1 && m == 200 && n == 3 && k == 5 && calls++ == 0) c[0] += mkdir(FOLDER "/mark", 0700);)");
  EXPECT_EQ(tune(mine + " 200 3 5").status, 0);
  EXPECT_EQ(csv_columns(csv, "WAY status"), "1 pass\n2 pass\n1 invalid\n");
  EXPECT_THAT(run("cat $GEMMLAB_TUNING/*").out, HasSubstr("parameter WAY = 2\n"));
}

TEST_F(Tuner, NamesakesKeepTheirOwnTuningAndAMovedKernelTakesItsAlong) {
  kernel("2 3", "");
  const std::string here = "BUILD=$PWD/$BUILD; cd " + folder.path.string() + " && ";
  ASSERT_EQ(
      run(here + "mkdir a b && cp mine.c a && mv mine.c b && $BUILD/tune_gemm a/mine.c 8 --only WAY=2 && "
                 "$BUILD/tune_gemm b/mine.c 8 --only WAY=3")
          .status,
      0);
  const Finished both = run(here + "$BUILD/test_gemm --case 8 a/mine.c b/mine.c");
  EXPECT_THAT(both.out, ContainsRegex("Tuned: +mine with WAY = 2\nTuned: +b/mine.c with WAY = 3"));
  EXPECT_EQ(both.err, "");
  EXPECT_THAT(run(here + "mv b c && $BUILD/test_gemm --case 8 c/mine.c").out, HasSubstr("mine with WAY = 3"));
}

TEST_F(Tuner, AppliesAFileThatGivesNoPathEvenAfterANamesakeIsTuned) {
  const std::string mine = kernel("2", "");
  const std::string device = gemmlab::processor_name();
  // Field for field, and by name, as version 0.1 wrote it.
  const std::string fields = "device = " + device +
                             "\nformat = gemmlab tuning 1\ngflops = 1.5\nkernel = mine\n"
                             "parameter WAY = 2\nprecision = d\nsize = 8x8x8\nsource = " +
                             tuning::checksum(folder.read("mine.c")) + "\n";
  folder.write(tuning::file_of({"mine", device}, "tuning"),
               fields + "checksum = " + tuning::checksum(fields) + "\n");
  ASSERT_EQ(tune(folder.write("other/mine.c", folder.read("mine.c") + "\n") + " 8 --only WAY=1").status, 0);
  const Finished used = run("$BUILD/test_gemm --case 8 " + mine);
  EXPECT_THAT(used.out, HasSubstr("mine with WAY = 2"));
  EXPECT_EQ(used.err, "");
}

TEST_F(Tuner, KeepsALibrarysValueThatThisShapeIgnores) {
  // NC matters only where B is packed. Each parameter keeps its first choice, which is not its standard one.
  const std::string firsts = run("$BUILD/tune_gemm tuned 256 --transb t --only none 2>&1 | "
                                 "grep -o '[A-Z]C=[0-9]*' | sed 's/^/--only=/' | xargs")
                                 .out;
  ASSERT_EQ(tune("tuned 256 --transb t " + firsts).status, 0);
  const std::string saved = run("cat $GEMMLAB_TUNING/*").out;
  const Finished again = tune("tuned 256 " + firsts.substr(0, firsts.find("--only=NC")));
  EXPECT_EQ(again.err, "");
  EXPECT_EQ(run("cat $GEMMLAB_TUNING/*").out, saved);
}

TEST_F(Tuner, LostOutputIsAnError) {
  for (const std::string& arguments : {std::string("--help"), kernel("2", "") + " 8"}) {
    for (const auto& [redirection, cause] : {std::pair(" >/dev/full", "No space"), {" >&-", "Bad file"}}) {
      const Finished search = tune(arguments + redirection);
      EXPECT_EQ(search.status, 2);
      EXPECT_THAT(search.err, HasSubstr(std::string("cannot write to standard output: ") + cause));
    }
  }
}

TEST_F(Tuner, ATildeInAnOptionIsTheHomeFolder) {
  const std::string search = "$BUILD/tune_gemm 8 --csv=~/trials.csv --include=~ " + kernel("", "");
  EXPECT_EQ(run("HOME=" + folder.path.string() + " " + search).status, 0);
  EXPECT_EQ(csv_columns(csv, "WAY status"), "1 pass\n");
}

TEST(TuningFile, ATildeInTheFoldersNameIsTheHomeFolder) {
  setenv("GEMMLAB_TUNING", "~/tuning", 1);
  EXPECT_EQ(tuning::folder(), std::getenv("HOME") + std::string("/tuning"));
  setenv("GEMMLAB_TUNING", "", 1);
  EXPECT_EQ(tuning::with_home_expanded("~draft.csv"), "~draft.csv");
}

TEST_F(Tuner, SaysWhatIsWrongWithARequest) {
  const auto refuses = [&](const std::string& arguments, int status, const char* cause) {
    const Finished search = tune(arguments + " --silent");
    EXPECT_EQ(search.status, status);
    EXPECT_EQ(search.out, "");
    EXPECT_THAT(search.err, HasSubstr(cause));
  };
  for (const std::string shape : {"16", "8@500", "1000 8 8", "16 100000 8", "16 --precision z --layout row"})
    refuses("tuned " + shape, 2, "nothing to tune");
  refuses("opencl/tuned 2", 2, "nothing to tune");
  refuses("naive", 2, "declares no parameter");
  refuses(kernel("2 x", ""), 2, "mine.c:3: 'x' is not a whole number");
  refuses(kernel("2", "") + " --only WAY=7", 2, "--only takes some of WAY=1,2");
  refuses(kernel("", "c[0] = 0;") + " 8", 1, "no candidate was valid");
  EXPECT_EQ(run("ls $GEMMLAB_TUNING").out, "");
}

TEST_F(Tuner, TunesAnOpenClRungsOwnParameters) {
  const std::string mine = folder.path / "mine.cl";
  shell("sed 's/tune: .*/tune: 128/' gpu/opencl/1_naive.cl > " + mine);
  EXPECT_EQ(tune(mine + " 32 --timeout 120").status, 0);
  EXPECT_THAT(csv_columns(csv, "SIDE status reason"), ContainsRegex("16 pass.*128 invalid .*too large"));
}

TEST_F(Tuner, TheCallTunesBothLibrariesOnceInstalledAndTheyRefuseADamagedFile) {
  ASSERT_EQ(shell("unset MAKEFLAGS MAKELEVEL; make BUILD=$BUILD install-tuner PREFIX=" + folder.path.string())
                .status,
            0);
  const std::string program = folder.path / "bin/tune_gemm";
  setenv("GEMMLAB_TUNING", (folder.path / "tuning").c_str(), 1);
  for (const std::string kernel : {"tuned", "opencl/tuned"}) {
    // The complaint about --only lists the choices. Each parameter keeps only its first.
    std::istringstream choices(
        shell(program + " " + kernel + " 256 --only none 2>&1 | grep -o '[A-Z_]*=[0-9,]*[0-9]'").out);
    tuning::Request request{kernel, 256, 256, 256, 'd', 9999, true, {"--timeout", "120"}, program};
    tuning::Values wanted;
    for (std::string setting; choices >> setting;) {
      const std::string name = split(setting, '=').front(),
                        first = split(split(setting, '=').back(), ',').front();
      request.options.push_back("--only=" + name + "=" + first);
      wanted[name] = std::stol(first);
    }
    testing::internal::CaptureStdout();
    const tuning::Winner winner = tuning::tune(request);
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
    EXPECT_EQ(winner.values, wanted);
    EXPECT_GT(winner.gflops, 0);

    const std::string use = "$BUILD/test_gemm --timeout 120 --case 256x256x256 " + kernel;
    EXPECT_EQ(run(use).err, "");
    const Finished damaged = run("sed -i 's/^parameter .*/&0/' " + winner.file.string() + "; " + use);
    EXPECT_EQ(damaged.status, 0);
    EXPECT_THAT(damaged.err, HasSubstr("not using " + winner.file.string() + ": it is damaged"));
  }
  EXPECT_THAT([&] { tuning::tune({.kernel = "naive", .silent = true, .program = program}); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("no tuner for 'naive'")));
  setenv("GEMMLAB_TUNING", "", 1);
}

}  // namespace
}  // namespace lab
