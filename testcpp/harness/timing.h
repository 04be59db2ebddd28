// Times kernels against each other. docs/measuring.md gives the reasons for the method.
#pragma once

#include <vector>

#include "entrant.h"
#include "options.h"
#include "reference.h"

namespace lab {

// Sets `seconds`, `spread` and `samples` from the seconds of each sample.
void summarise(const std::vector<double>& samples, Result& result);

// What a timing needs besides the kernels.
struct TimingSetup {
  const Options& options;
  Reference& reference;
  Worker* peak;  // the plug-in that measures the peak; null if the options only ask for checks
};

// Takes out the figures that would mislead: those of a busy machine, or of a build made for debugging.
void withhold_unsound_figures(Measurement& measurement, const std::vector<Entrant>& entrants);

// Runs the entrants that are still passing, in turns, and checks every turn. Those that fail get their
// verdict.
Measurement time_problem(const Problem& problem, std::vector<Entrant>& entrants, const TimingSetup& setup,
                         const std::string& progress_label);

}  // namespace lab
