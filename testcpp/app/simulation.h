// Runs in the CUDA simulator, which counts where a device is timed. docs/simulator.md is the manual.
#pragma once

#include "testcpp/harness/entrant.h"

namespace lab {

// Throws UsageError for a problem that would take the simulator minutes.
void require_small_enough_to_simulate(const Problem& problem);

}  // namespace lab
