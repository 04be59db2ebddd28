// The OpenCL ladder, as a student meets it.
#include "testcpp/tests/cli/shell.h"

namespace {

Finished check(const std::string& arguments, const std::string& environment = "") {
  return shell(environment + " \"$BUILD\"/test_gemm --check-only --seed 1 --timeout 120 " + arguments);
}

// A rung with one slip, which a sed script makes.
class Slipped {
 public:
  Slipped(const std::string& rung, const std::string& script) {
    shell("sed '" + script + "' gpu/opencl/" + rung + ".cl > '" + folder_.write("my work/mine.cl", "") + "'");
  }
  Finished run(const std::string& more = "") const {
    return check("'" + (folder_.path / "my work/mine.cl").string() + "' " + more);
  }

 private:
  Scratch folder_;
};

#define EXPECT_PASSES(finished)                                      \
  {                                                                  \
    const Finished run = finished;                                   \
    EXPECT_EQ(run.status, 0) << run.out << run.err;                  \
    EXPECT_THAT(run.out, Not(ContainsRegex("skipped|not checked"))); \
  }

TEST(OpenClLadder, EveryRungPassesAndIsCleanUnderOclgrind) {
  EXPECT_PASSES(check("opencl --sizes 5@3"));
  EXPECT_PASSES(check("opencl --oclgrind"));
}

TEST(OpenClLadder, IsTimedBesideClblastOnANamedDevice) {
  const Finished run = test_gemm("opencl/naive --sizes 16 --budget 0.01 --timeout 120");
  EXPECT_THAT(run.out, ContainsRegex("Machine: +[^,]+, through OpenCL"));
  EXPECT_THAT(run.out, ContainsRegex("CLBlast +pass +[0-9.]+ "));
}

TEST(OpenClLadder, TunedTakesEveryPrecisionAndBatches) {
  for (const char* precision : {"h", "s", "c", "z"})
    EXPECT_PASSES(check(std::string("opencl/tuned --sizes 3@100,41x17x33@7 --precision ") + precision));
}

TEST(OpenClLadder, TunedCutsUpWhatItsWorkspaceCannotHold) {
  EXPECT_PASSES(
      check("opencl/tuned --case 1100x17x16000,beta=0.5 --case 17x1100x8000,transb=t --case 40x30x3000@32",
            "POCL_MEMORY_LIMIT=1 GEMMLAB_OPENCL_KERNEL=portable"));
}

TEST(OpenClLadder, TheKernelsForGpusAreRightAndCleanUnderOclgrind) {
  const std::string portable = "GEMMLAB_OPENCL_KERNEL=portable";
  EXPECT_PASSES(check("opencl/tuned --precision z --sizes 300,40x50x33@70", portable));
  EXPECT_PASSES(check("opencl/tuned --oclgrind --case 3x2x70 --case 65x17x31,transa=t", portable));
}

// PoCL alone would let the second pass.
TEST(OpenClTutor, NamesEachGpuBugWithItsLinesByDefault) {
  const struct {
    const char *slip, *cause, *line, *other_line;
  } bugs[] = {
      {"/before they are whole/d", "A barrier is missing", "_tile[j][i] = entry", "sum += a_tile"},
      {"/while they are being read/d", "A barrier is missing", "sum += a_tile", "_tile[j][i] = entry"},
      {"s/^  local real/  real/", "A tile is not `local`", "real a_tile[TILE]", "barrier("},
      {"/while they are being read/s/barrier/if (i == 0) barrier/", "barrier", "if (i == 0) barrier(",
       "mine.cl:"},
      {"s/p < TILE/p <= TILE/", "bounds", "sum += a_tile", "mine.cl:"},
  };
  for (const auto& [slip, cause, line, other_line] : bugs) {
    const Finished run = Slipped("2_local_tiles", slip).run();
    EXPECT_EQ(run.status, 1) << slip;
    EXPECT_THAT(run.out, testing::AllOf(HasSubstr(cause), HasSubstr(line), HasSubstr(other_line),
                                        HasSubstr("--simulate")));
  }
}

TEST(OpenClTutor, OclgrindNamesAMissingBarrierToo) {
  const Finished run = Slipped("2_local_tiles", "/while they are being read/d").run("--oclgrind");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("A barrier is missing"));
  EXPECT_THAT(run.out, ContainsRegex("mine.cl:[0-9]+: for .*sum \\+= a_tile"));
}

TEST(OpenClSimulator, TakesWhatOpenClHasAndCppLacks) {
  EXPECT_PASSES(check("testcpp/tests/opencl/kernels/dialect.cl --precision s --case 19x9x10"));
}

TEST(OpenClSimulator, DoesNotAccuseAKernelThatItCannotRun) {
  for (const char* beyond_it : {"s/SIDE 16/SIDE 64/", "s/real sum = 0/real sum = convert_int(0)/"}) {
    const Finished run = Slipped("1_naive", beyond_it).run("--device pocl");
    EXPECT_EQ(run.status, 0) << run.out << run.err;
    EXPECT_THAT(run.out, HasSubstr("not checked for races"));
  }
}

TEST(OpenClTutor, TellsAGridRoundedDownFromAKernelThatDropsATile) {
  EXPECT_THAT(Slipped("1_naive", "s|ceil_div(C.rows, SIDE)|C.rows / SIDE|").run().out,
              HasSubstr("the grid is rounded"));
  EXPECT_THAT(Slipped("1_naive", "s|if (!has_entry(C, i, j))|if (i >= C.rows / 16 * 16 \\|\\| j >= C.cols)|")
                  .run()
                  .out,
              HasSubstr("not a multiple of your"));
}

TEST(OpenClTutor, OclgrindShowsTheLineOfABadAccess) {
  const Finished run = Slipped("1_naive", "/if (!has_entry/d").run("--oclgrind");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("Oclgrind: Invalid read"));
  EXPECT_THAT(run.out, ContainsRegex("mine.cl:[0-9]+: for .long p"));
}

TEST(OpenClMessages, AKernelThatCannotBeBuiltOrLaunchedSaysWhy) {
  const Finished typo = Slipped("1_naive", "5s/.*/constant int oops = no_such_name;/").run();
  EXPECT_EQ(typo.status, 1);
  EXPECT_THAT(typo.err, HasSubstr("mine.cl:5:"));
  EXPECT_THAT(typo.out, ContainsRegex("BUILD-ERROR.*no_such_name"));
  EXPECT_THAT(Slipped("1_naive", "s/SIDE 16/SIDE 128/").run().out, HasSubstr("128 x 128 items is too large"));
  EXPECT_THAT(Slipped("1_naive", "s/void gemm/void multiply/").run().out,
              HasSubstr("does not define this kernel"));
  EXPECT_THAT(Slipped("1_naive", "/^Grid grid/d").run().out, HasSubstr("must define Grid grid"));
}

TEST(OpenClMessages, AMissingPlatformOrDeviceIsAFaultOfTheEnvironment) {
  const Scratch empty;
  const Finished none = check("opencl", "OCL_ICD_FILENAMES= OCL_ICD_VENDORS=" + empty.path.string());
  EXPECT_EQ(none.status, 2);
  EXPECT_THAT(none.err, HasSubstr("no OpenCL platform"));
  const Finished unknown = check("opencl --device abacus");
  EXPECT_EQ(unknown.status, 2);
  EXPECT_THAT(unknown.err, HasSubstr("no OpenCL device matches 'abacus'"));
}

TEST(OpenClMessages, MakeGpuTakesWhatTheMachineHas) {
  const std::string make = "unset MAKEFLAGS MAKELEVEL; make --dry-run BUILD=$BUILD gpu NVCC=none ";
  EXPECT_THAT(shell(make).out, HasSubstr("./test_gemm runs opencl"));
  EXPECT_THAT(shell(make + "HAVE_OPENCL=").out, HasSubstr("./test_gemm runs cuda"));
}

const std::string kWithPoorGpu =
    "OCL_ICD_FILENAMES= POCL_DEVICES='pthread basic' LD_PRELOAD=\"$PWD/$BUILD/other_devices.so\" ";

TEST(OpenClDevices, AGpuIsPreferredEvenIfItRefusesDoubles) {
  EXPECT_THAT(check("--device list", kWithPoorGpu).out,
              ContainsRegex("\\* 0:[01] +gpu [^\n]*no double precision"));
  const Finished doubles = check("opencl/naive --precision d", kWithPoorGpu);
  EXPECT_EQ(doubles.status, 2);
  EXPECT_THAT(doubles.err, HasSubstr("has no double precision: use --precision s"));
  EXPECT_PASSES(check("opencl/naive --device cpu --case 9x9x9", kWithPoorGpu));
}

TEST(OpenClDevices, TheLadderRunsInFloatAndInFlatGroupsWhereItMust) {
  EXPECT_PASSES(
      check("opencl/naive opencl/double_buffer opencl/tuned --case 9x9x9 --case 170x150x70", kWithPoorGpu));
}

TEST(OpenClDevices, AKernelsOwnLimitOnItsWorkGroupBinds) {
  const std::string few_items = kWithPoorGpu + "ITEMS_FOR_A_KERNEL=32";
  EXPECT_PASSES(check("opencl/tuned --precision s --case 9x9x9 --case 170x170x170", few_items));
  EXPECT_THAT(check("opencl/naive --precision s --case 9x9x9", few_items).out,
              HasSubstr("allows this kernel 32"));
}

}  // namespace
