// --explain: why a right kernel is slow, and what to try next. docs/explain.md is the manual.
#pragma once

#include "testcpp/harness/timing.h"

namespace lab {

// Prints the evidence on the entrant's `result` in `measurement`. `ceilings` is the answer to
// Task::kBandwidth. A CPU kernel is traced and sampled too.
void explain(const Entrant& entrant, const Measurement& measurement, const Result& result,
             const Outcome& ceilings, const TimingSetup& setup, Project& project);

// The advice that follows from the counts of a kernel that has run in the simulator.
void explain_simulated(const Entrant& entrant, Project& project);

}  // namespace lab
