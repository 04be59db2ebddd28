// Times kernels against each other. docs/measuring.md gives the reasons for the method.
#pragma once

#include <vector>

#include "entrant.h"
#include "options.h"
#include "reference.h"

namespace lab {

// Sets `seconds`, `spread` and `samples` from the seconds of each sample.
void summarise(std::vector<double> samples, Result& result);

// Runs the entrants that are still passing, in turns, and checks every turn. Those that fail get their verdict.
Heat time_problem(const Problem& problem, std::vector<Entrant>& entrants, Reference& reference,
                  const Options& options, double peak_flops, const std::string& progress_label);

}  // namespace lab
