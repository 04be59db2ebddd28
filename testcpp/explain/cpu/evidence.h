// A kernel's trace and its profile, joined: what each instruction is for, what it did, and how long it took.
#pragma once

#include <functional>

#include "testcpp/trace/cpu/sampler.h"

namespace lab {

enum class Phase {
  kMicroKernel,
  kEdges,  // multiply-adds by code that needs far more instructions for each
  kUpdatingC,
  kPackingA,
  kPackingB,
  kZeroing,
  kAllocating,
  kThreads,
  kLibraryCalls,
  kRest,
};
constexpr int kPhases = int(Phase::kRest) + 1;

const char* name_of(Phase phase);

// The numbers of some instructions, in order.
using Code = std::vector<int>;

// The loop that does the most multiply-adds.
struct HotLoop {
  Code code;
  double turns = 0;  // in the trace
  double turns_in_a_row = 0;
  Counts counts = {};
  int sums = 0;        // registers that carry a sum from turn to turn
  int registers = 0;   // of the floating-point kind, that it uses at all
  double latency = 0;  // the cycles that a turn must wait for the one before
  int number_bytes = 8;

  double each_turn(double count) const { return count / turns; }
  bool is_scalar() const { return vector_bits() < 12 * number_bytes; }
  double vector_bits() const {
    return 8 * number_bytes *
           per(counts.lanes_of(Work::kFma) + counts.lanes_of(Work::kMultiply),
               counts.of(Work::kFma) + counts.of(Work::kMultiply));
  }
};

// What one core can do.
struct Ceilings {
  double peak_flops = 0;
  int vector_bits = 0;
  bool machine_is_busy = false;
};

struct Evidence {
  // Throws Untraceable if nothing multiplies.
  Evidence(Trace trace, Profile profile, const Ceilings& ceilings);

  Trace trace;
  Profile profile;
  Ceilings ceilings;
  HotLoop loop;
  std::vector<Phase> phases;  // of each instruction

  const Instruction& instruction(int number) const { return trace.assembly->instructions()[number]; }

  // Of those that ran.
  Code code_where(const std::function<bool(int)>& wanted) const;
  Code code_of(Phase phase) const;
  Code in_loop(const std::function<bool(int)>& wanted) const;

  // With the rest of their blocks. A sample lands a few instructions after the one that was slow.
  Code around(const Code& code) const;

  Counts counts_of(const Code& code) const;
  double share_of(const Code& code) const;  // of the time

  // A slot is the time of one multiply-add instruction of full width, at the peak. That is half a cycle on
  // most processors.
  double lanes() const { return ceilings.vector_bits / 8.0 / loop.number_bytes; }
  double slots_in(const Code& code) const;
};

HotLoop find_hot_loop(const Trace& trace);
std::vector<Phase> find_phases(const Trace& trace, const HotLoop& loop);

}  // namespace lab
