// Finds where a CPU kernel spends its time, by interrupting it. It needs no hardware counters and no root.
#pragma once

#include "tracer.h"

namespace lab {

struct Profile {
  // For each instruction of the assembly. A call's time includes that of any library that it goes into.
  std::vector<double> shares;
  std::vector<std::uint64_t> offsets;  // from the start of the marked plug-in; 0 if it was not linked

  double seconds = 0, cpu_seconds = 0;  // of the quickest call; the second is of all its threads
  double outside_share = 0;  // of the samples, with none of its code on the stack: a pool's thread that spins
  double system_share = 0;   // of the CPU time, spent in the operating system
  double page_faults = 0;    // in each call
  bool subnormals = false;   // whether its arithmetic met any
};

// With `sampled` false, the kernel is only timed. Throws Untraceable if it fails.
Profile profile_call(const TracedBuild& build, const Problem& problem, bool has_threads, bool sampled = true);

}  // namespace lab
