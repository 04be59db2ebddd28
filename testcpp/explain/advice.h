// What to try next on a GPU kernel. cpu/findings.h is the same for a CPU kernel.
#pragma once

#include <optional>

#include "resources.h"
#include "testcpp/harness/gpu_counts.h"

namespace lab {

struct GpuAdvice {
  std::string cause;  // a name from docs/explain.md
  std::string text;   // the evidence, the cure, and the lesson
  std::optional<Frame> at = {};
  double waste = 0;  // the share of all its sectors and wavefronts that the cure would save, if that is known
};

// From the simulator: first the lines that waste the most, and then the ladder's next idea.
std::vector<GpuAdvice> advice_from(const GpuCounts& counts, bool is_opencl);

// From the compiler alone.
std::string next_step(const CudaResources& function);

}  // namespace lab
