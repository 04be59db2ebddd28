// Runs the checks on kernels, and on the second build of each that has one.
#pragma once

#include <vector>

#include "entrant.h"
#include "reference.h"

namespace lab {

struct CheckTerms {
  double timeout;           // seconds
  bool replay = false;      // whether the user chose the cases: then none is changed or left out
  double longest_case = 2;  // CPU seconds. One that would take longer is left out
};

// No kernel that works takes the CUDA simulator longer, even with a whole block for each entry of C.
double most_seconds_to_simulate(const Problem& problem);

// Gives each entrant its verdict, its second verdict and its count of cases. They share an interface, and so
// the inputs and the expected results.
void run_checks(const std::vector<Entrant*>& entrants, const std::vector<Problem>& checks,
                Reference& reference, const CheckTerms& terms);

}  // namespace lab
