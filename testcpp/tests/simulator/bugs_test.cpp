// Each wrong kernel is a right one with a few words changed. It must get its cause, and the lines to blame.
#include <fstream>
#include <sstream>

#include "testcpp/tests/cli/shell.h"

namespace {

constexpr char kNaive[] = "gpu/cuda/2_coalesced.cu", kTiles[] = "gpu/cuda/3_shared_tiles.cu",
               kPipeline[] = "gpu/cuda/5_pipeline.cu", kTensor[] = "gpu/cuda/6_tensor_cores.cu";
constexpr char kSplit[] = "testcpp/right/cuda/split_k.cu", kLast[] = "testcpp/right/cuda/last_block.cu",
               kWarps[] = "testcpp/right/cuda/warps.cu", kVectors[] = "testcpp/right/cuda/vectors.cu",
               kBlockPipeline[] = "testcpp/right/cuda/block_pipeline.cu";

struct Mutant {
  const char *name, *source, *from, *to;
  const char* cause;
  const char* report;  // a pattern
};

// clang-format off
constexpr Mutant kMutants[] = {
    {"NoFirstBarrier", kTiles, "__syncthreads();  // nobody reads", "//", "missing-barrier",
     "between[ \n]+filling.*Write:.*= entry_or_zero.*Read:.*sum \\+="},
    {"NoSecondBarrier", kTiles, "__syncthreads();  // nobody overwrites", "//", "missing-barrier",
     "between[ \n]+using.*Read:.*sum \\+=.*Write:.*= entry_or_zero.*docs/cuda.md#barriers"},
    {"WarpBarrierForBlock", kTiles, "__syncthreads();  // nobody reads", "__syncwarp(); //", "missing-barrier", "Write:.*Read:"},
    {"NoWarpBarrier", kWarps, "half.sync();", "if (A.cols < 0) half.sync(); else terms[j][i] = 0;", "missing-barrier", "keep[ \n]+in[ \n]+step"},
    {"NoBarrierAfterWait", kPipeline, "__syncthreads();", "", "missing-barrier", "Read:.*sums"},
    {"NoPipelineAcquire", kBlockPipeline, "pipeline.producer_acquire();", "", "missing-barrier", "Read:.*sum \\+="},
    {"EarlyReturn", kTiles, "double sum = 0;", "if (!has_entry(C, i, j)) return;\ndouble sum = 0;", "divergent-barrier",
     "Barrier:.*nobody reads.*Return:.*has_entry"},
    {"WholeWarpsReturn", kTiles, "double sum = 0;", "if (j >= C.cols) return;\ndouble sum = 0;", "divergent-barrier", "Return:.*C.cols"},
    {"BarrierInBranch", kTiles, "__syncthreads();  // nobody overwrites", "if (i < 8) __syncthreads(); //", "divergent-barrier", "Barrier:.*i < 8"},
    {"BarrierOfSomeWarps", kTiles, "__syncthreads();  // nobody overwrites", "if (j < 8) __syncthreads(); //", "divergent-barrier", "Barrier:.*j < 8"},
    {"MaskLeavesLaneOut", kWarps, "0xffffU << j % 2 * kHalf", "0xffffU", "divergent-warp", "lane 16"},
    {"MmaInBranch", kTensor, "    tile.add(", "    if (threadIdx.x % 32 < 8) tile.add(", "divergent-warp", "Wait:.*mma.sync"},
    {"NoWait", kPipeline, "__pipeline_wait_prior(0);", "", "missing-wait", "Copy:.*memcpy_async.*Read:.*sums"},
    {"NoCommit", kPipeline, "__pipeline_commit();", "", "missing-wait", "Copy:"},
    {"WaitsForTooFew", kVectors, "\"n\"(Stages - 2)", "\"n\"(Stages - 1)", "missing-wait", "Copy:.*start_copy.*Read:.*float4"},
    {"TileNotPadded", kTiles, "a[j][i] = entry", "if (has_entry(A, i, first + j)) a[j][i] = entry", "unwritten-shared", "Read:.*sum \\+=.*Declared:.*__shared__"},
    {"WorkspaceNotCleared", kSplit, "cudaMemset(sums, 0, entries * sizeof(double));", "", "uninitialised", "Atomic:.*Declared:.*cudaMalloc"},
    {"TileNotShared", kTiles, "__shared__ double a[kTile][kTile], ", "double a[kTile][kTile]; __shared__ double ", "tile-not-shared", "Declared:.*double a.*Barrier:"},
    {"TileIsGlobal", kTiles, "__shared__ double", "static double", "tile-not-shared", "Read:.*sum.*Write:"},
    {"StructNotShared", "gpu/cuda/4_register_tiles.cu", "__shared__ Stage stage;", "Stage stage{};", "tile-not-shared", "Barrier:"},
    {"TwoStreams", kSplit, "add_slice<<<grid, dim3(kSide, kSide)>>>(A, B, sums);\n  finish<<<ceil_div(entries, 64), 64>>>",
     "cudaStream_t one, two; cudaStreamCreate(&one); cudaStreamCreate(&two);\n"
     "add_slice<<<grid, dim3(kSide, kSide), 0, one>>>(A, B, sums); finish<<<ceil_div(entries, 64), 64, 0, two>>>", "streams-race", "Atomic:.*Read:"},
    {"SumIsShared", kTiles, "double sum = 0;", "__shared__ double sum; sum = i;", "threads-race", "`sum`"},
    {"NoAtomic", kSplit, "atomicAdd(&sums[j * A.rows + i], sum);", "sums[j * A.rows + i] += sum;", "blocks-race", "block \\(0, 0, 0\\).*block[ \n]+\\(0,[ \n]+0,[ \n]+1\\)"},
    {"NoFence", kLast, "__threadfence();", "", "blocks-race", "Atomic:.*atomicCAS.*Read:.*volatile"},
    {"TwoBlocksForEachTile", kNaive, "<<<blocks_for<kTile, kTile>(C),", "<<<dim3(blocks_for<kTile, kTile>(C), 2),", "blocks-race", "C\\(0, 0\\)"},
    {"NoGuard", kTiles, "entry_or_zero(B, first + i, j)", "B(first + i, j)", "out-of-bounds", "reads B\\(1, 0\\)"},
    {"PastTheTile", kTiles, "p < kTile;", "p <= kTile;", "out-of-bounds", "index 32"},
    {"TooLittleDynamicMemory", kVectors, "kStages * sizeof(Stage)", "kStages * 100", "out-of-bounds", "sizeof.*dynamic shared memory"},
    {"PastTheTileByPointer", kTiles, "a[p][i] *", "(&a[0][0])[p * (kTile + 1) + i] *", "out-of-bounds", "leaves the tile.*Declared:"},
    {"PastOwnArray", kNaive, "double sum = 0;", "double sum = 0, own[2]; volatile double* to = own; to[300 + A.cols] = 0;", "out-of-bounds", "own variables"},
    {"BeforeOwnArray", kNaive, "double sum = 0;", "double sum = 0, own[2]; volatile double* to = own; to[-300 - A.cols] = 0;", "out-of-bounds", "own variables"},
    {"PaddedByOne", kVectors, "kPadding = 4", "kPadding = 1", "unaligned", "Read:.*float4.*multiple of 16"},
    {"HostTouchesC", kSplit, "double* sums = nullptr;", "double* sums = nullptr; C(0, 0) *= beta;", "wrong-memory", "the host"},
    {"HostBuffer", kSplit, "finish<<<ceil_div(entries, 64), 64>>>(alpha, sums,", "finish<<<ceil_div(entries, 64), 64>>>(alpha, new double[entries],", "wrong-memory", "not on the card"},
    {"PastLaunchBounds", kPipeline, "(C), kThreads>>>", "(C), 2 * kThreads>>>", "bad-launch", "Launch:.*<<<.*__launch_bounds__"},
    {"TooMuchSharedMemory", kVectors, "kStages * sizeof(Stage)", "50000", "bad-launch", "cudaFuncSetAttribute"},
    {"OldTileAgain", kTiles, "first + j);\n    b[j][i] = entry_or_zero(B, first + i", "j);\n    b[j][i] = entry_or_zero(B, i", "k-step", "old[ \n]+tile"},
    {"IgnoresAlpha", kNaive, "alpha * sum", "sum", "alpha", "docs/cuda.md#edges"},
};
// clang-format on

std::string mutated(const char* source, const std::string& from, const std::string& to) {
  std::ostringstream text;
  text << std::ifstream(source).rdbuf();
  const std::size_t at = text.str().find(from);
  return at == std::string::npos ? "#error the kernel lacks the words to change"
                                 : text.str().replace(at, from.size(), to);
}

std::string report_on_local_tiles(const std::string& from, const std::string& to) {
  const Scratch folder;
  const std::string kernel = folder.write("wrong.cl", mutated("gpu/opencl/2_local_tiles.cl", from, to));
  return test_gemm(kernel + " --simulate --check-only --seed 1 --timeout 60").out;
}

class Bugs : public testing::TestWithParam<Mutant> {};

TEST_P(Bugs, GetTheirCausesAndLines) {
  const Mutant& mutant = GetParam();
  const Scratch folder;
  const std::string kernel = folder.path / "wrong.cu", csv = folder.path / "results.csv";
  std::ofstream(kernel) << mutated(mutant.source, mutant.from, mutant.to);
  const Finished run = test_gemm(kernel + " --simulate --check-only --seed 1 --timeout 60 --csv " + csv);
  EXPECT_EQ(run.status, 1) << run.err;
  EXPECT_THAT(folder.read("results.csv"), HasSubstr(std::string(",") + mutant.cause + ","))
      << run.out << run.err;
  EXPECT_THAT(run.out, ContainsRegex(mutant.report));
}

INSTANTIATE_TEST_SUITE_P(Of, Bugs, testing::ValuesIn(kMutants),
                         [](const auto& info) { return info.param.name; });

TEST(OpenCl, ABarrierOrdersOnlyTheMemoryThatItNames) {
  EXPECT_THAT(report_on_local_tiles("barrier(CLK_LOCAL", "barrier(CLK_GLOBAL"),
              ContainsRegex("does not cover.*Barrier:.*nobody reads.*Read:.*sum \\+="));
}

TEST(OpenCl, AnArrayOfSumsMustBeCleared) {
  EXPECT_THAT(
      report_on_local_tiles(
          "real sum = 0;", "real4 pair = 1; real sums[2]; pair.zw = pair.yx;\n#define sum sums[(int)pair.w]"),
      HasSubstr("An array is read before it is set"));
}

// A CPU rung stands in for the card, on which such a race passes.
TEST(BesideACard, TheSimulatorFindsTheRaceOrSaysThatItDidNotLook) {
  const Scratch folder;
  const std::string on_card = folder.path / "mine.cu.so";
  const auto check = [&](const std::string& twin) {
    shell("cp \"$BUILD\"/step1/1_naive.cpp.so " + on_card + " && cp " + twin + " " + on_card + ".simulated");
    return test_gemm(on_card + " --case 40x40x40 --timeout 60");
  };
  EXPECT_THAT(check("\"$BUILD\"/gpu/cuda/3_shared_tiles.cu.simulated.so").out, ContainsRegex("mine +pass"));
  const Finished racy = check("\"$BUILD\"/testcpp/wrong/cuda/no_second_barrier.cu.simulated.so");
  EXPECT_EQ(racy.status, 1);
  EXPECT_THAT(racy.out, HasSubstr("A barrier is missing after no_second_barrier.cu:"));
  const Finished unchecked = check("\"$BUILD\"/gpu/cuda/7_tuned.cu.simulated.so");
  EXPECT_EQ(unchecked.status, 0);
  EXPECT_THAT(unchecked.out,
              HasSubstr("mine was not checked for races: the simulator cannot run the CUDA library"));
}

TEST(Limits, WhatItCannotRunIsNamedWithItsLineAndNeverPasses) {
  const Scratch folder;
  const std::string kernel = folder.path / "mine.cu";
  std::ofstream(kernel) << mutated(kNaive, "double sum = 0;",
                                   "asm volatile(\"wgmma.fence.sync.aligned;\"); double sum = 0;");
  const Finished run = test_gemm(kernel + " --simulate");
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err,
              ContainsRegex("cannot run the PTX instruction wgmma.fence.sync.aligned, at .*mine.cu:14"));
}

}  // namespace
