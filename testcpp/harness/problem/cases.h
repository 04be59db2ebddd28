// A problem as one word, for --case: "5x3x7,beta=0,transa=t,seed=9". What is left out has its default.
#pragma once

#include <string>
#include <vector>

#include "problem.h"

namespace lab {

// The precision is not part of it.
std::string case_text(const Problem& problem);

// The options that have ./test_gemm run just these cases.
std::vector<std::string> replay_options(const std::vector<Problem>& cases, Precision precision,
                                        bool fixes_row_major);

// Throws UsageError.
Problem parse_case(const std::string& text);

}  // namespace lab
