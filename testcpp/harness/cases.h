// A problem as one word, for --case: "5x3x7,beta=0,transa=t,seed=9". What is left out has its default.
#pragma once

#include <string>

#include "problem.h"

namespace lab {

// The precision is not part of it.
std::string case_text(const Problem& problem);

// Throws UsageError.
Problem parse_case(const std::string& text);

}  // namespace lab
