// Tells what each instruction is for. It goes by the memory that the code touches, and not by any name.
#include <optional>

#include "evidence.h"

namespace lab {
namespace {

// An edge needs this many times the hot loop's instructions for each multiply-add.
constexpr double kEdgeCost = 2;

Phase phase_of_traffic(const Counts& counts, Phase otherwise) {
  const auto bytes = [&](std::initializer_list<Region> regions) {
    const Traffic traffic = counts.in(regions);
    return traffic.bytes_loaded + traffic.bytes_stored;
  };
  const double a = bytes({kMatrixA, kPackedA}), b = bytes({kMatrixB, kPackedB}), c = bytes({kMatrixC});
  if (a + b + c == 0) return otherwise;
  return c >= std::max(a, b) ? Phase::kUpdatingC : a >= b ? Phase::kPackingA : Phase::kPackingB;
}

// kRest if the block alone does not tell.
Phase phase_of_block(const Trace& trace, int block, const HotLoop& loop) {
  const Counts counts = trace.of_block(block);
  if (trace.multiplies(block)) {
    const bool costly = counts.instructions / counts.products() >
                        kEdgeCost * loop.counts.instructions / loop.counts.products();
    return costly && counts.multiply_adds() > 0 ? Phase::kEdges : Phase::kMicroKernel;
  }
  if (counts.of(Work::kPrefetch) > 0) return phase_of_traffic(counts, Phase::kMicroKernel);
  // A loop around the hot one may load a number of an operand that is never packed.
  const bool packs = (counts.in({kMatrixA, kPackedA}).accesses() > 0 && trace.bytes_held[kPackedA] > 0) ||
                     (counts.in({kMatrixB, kPackedB}).accesses() > 0 && trace.bytes_held[kPackedB] > 0);
  if (!packs && counts.operands().loads > 0 && counts.regions[kMatrixC].accesses() == 0) return Phase::kRest;
  const bool only_stores = counts.number_stores > 0 && counts.all().loads == 0 && counts.spills == 0;
  const bool is_a_loop = counts.instructions > 0 && counts.number_stores * 8 > counts.instructions &&
                         counts.of(Work::kBranch) > 0;
  return phase_of_traffic(counts, only_stores && is_a_loop ? Phase::kZeroing : Phase::kRest);
}

// Counters and tests belong with the busiest code next to them.
void spread_to_neighbours(const Trace& trace, std::vector<Phase>& of_blocks) {
  constexpr int kReach = 4;
  const std::vector<Block>& blocks = trace.assembly->blocks();
  const auto times_run = [&](int block) { return trace.by_instruction[blocks[block].begin].instructions; };
  for (int step = 0; step < kReach; ++step) {
    const std::vector<Phase> known = of_blocks;
    for (int block = 0; block < std::ssize(blocks); ++block) {
      // A neighbour that runs far less often cannot be what this block serves.
      double most = times_run(block) / 4;
      for (const int next : blocks[block].neighbours) {
        if (known[block] != Phase::kRest || known[next] == Phase::kRest || times_run(next) <= most) continue;
        most = times_run(next);
        of_blocks[block] = known[next];
      }
    }
  }
}

// These are the names that the linker sees: "_Znw" and "_Zdl" begin C++'s new and delete.
Phase phase_of_library_call(const Instruction& call, const Counts& counts) {
  const auto calls = [&](std::initializer_list<const char*> parts) {
    return std::any_of(parts.begin(), parts.end(),
                       [&](const char* part) { return call.target.find(part) != std::string::npos; });
  };
  if (call.access == Access::kFill)
    return counts.regions[kMatrixC].stores > 0 ? Phase::kUpdatingC : Phase::kZeroing;
  if (call.access == Access::kCopy) return phase_of_traffic(counts, Phase::kLibraryCalls);
  if (calls({"alloc", "free", "memalign", "mmap", "munmap", "_Znw", "_Zna", "_Zdl", "_Zda"}))
    return Phase::kAllocating;
  if (calls({"thread", "GOMP_", "kmpc", "omp_", "mutex", "futex", "yield", "sem_", "condition_variable",
             "syscall"}))
    return Phase::kThreads;
  return Phase::kLibraryCalls;
}

}  // namespace

const char* name_of(Phase phase) {
  constexpr const char* kNames[] = {"micro-kernel", "edges",      "updating C", "packing A",     "packing B",
                                    "zeroing",      "allocating", "threads",    "library calls", "the rest"};
  return kNames[int(phase)];
}

std::vector<Phase> find_phases(const Trace& trace, const HotLoop& loop) {
  const Assembly& assembly = *trace.assembly;
  std::vector<Phase> of_blocks;
  of_blocks.reserve(assembly.blocks().size());
  for (int block = 0; block < std::ssize(assembly.blocks()); ++block)
    of_blocks.push_back(phase_of_block(trace, block, loop));
  for (const int number : loop.code) of_blocks[assembly.block_of(number)] = Phase::kMicroKernel;
  spread_to_neighbours(trace, of_blocks);

  std::vector<Phase> phases;
  for (int number = 0; number < std::ssize(assembly.instructions()); ++number) {
    const Instruction& instruction = assembly.instructions()[number];
    const bool leaves = instruction.access >= Access::kCopy || assembly.calls_a_library(number);
    phases.push_back(leaves ? phase_of_library_call(instruction, trace.by_instruction[number])
                            : of_blocks[assembly.block_of(number)]);
  }
  return phases;
}

}  // namespace lab
