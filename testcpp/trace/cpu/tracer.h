// Builds a CPU kernel with probes, runs it, and counts what it does.
#pragma once

#include "testcpp/harness/kernels/catalog.h"
#include "trace.h"

namespace lab {

// Those of docs/explain.md, on which counts are the same on every machine.
constexpr gemmlab::Caches kStandardCaches{32 << 10, 512 << 10, 8 << 20, 8, 8};

struct TracedBuild {
  std::string probed;  // a plug-in that logs its accesses
  std::string marked;  // one that runs at full speed, for the sampler; empty beside a plug-in built elsewhere
  std::shared_ptr<const Assembly> assembly;
};

// For a kernel with no source, it looks for PLUG_IN.traced and PLUG_IN.traced.s. Throws Untraceable.
TracedBuild build_traced(const Kernel& kernel, Project& project);

struct TraceTerms {
  gemmlab::Caches caches;
  bool untrusted = false;  // the kernel is then locked down, and traced to the end
  bool warm = false;       // whether an uncounted call comes first
  double patience = 1;     // how many times the usual number of records a call may make
};

// One call, whose result is checked. A long one is cut short once its pattern is plain.
Trace trace_call(const TracedBuild& build, Problem problem, const TraceTerms& terms);

}  // namespace lab
