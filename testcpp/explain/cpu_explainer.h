// The part of --explain and --counts that traces CPU kernels. Most runs never need it, so it is a shared
// object, explain.so, which is compiled on first use.
#pragma once

#include "testcpp/harness/timing.h"

namespace lab {

using CsvFields = std::vector<std::string>;

// A kernel that has passed, and what its timing has shown.
struct Subject {
  const Entrant& entrant;
  Problem problem;
  const Options& options;
  const Outcome& ceilings;  // the answer to Task::kBandwidth
  double peak_flops;        // of one core
  bool is_near_roof, machine_is_busy;
};

struct CpuExplainer {
  void (*explain)(const Subject&, Project&);

  // The columns of --counts, and a kernel's row for each problem. The text in a field is not yet quoted.
  CsvFields (*counts_columns)();
  std::vector<CsvFields> (*counts)(const Kernel&, const std::vector<Problem>&, const Options&, Project&);
};

// Throws UsageError if it does not build.
const CpuExplainer& cpu_explainer(const Project& project, const Options& options);

}  // namespace lab

extern "C" [[gnu::visibility("default")]] const lab::CpuExplainer* gemmlab_cpu_explainer();
