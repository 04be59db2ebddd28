// A shape that does not fit is refused before any work is done.
#pragma once

#include "testcpp/harness/problem/problem.h"

namespace lab {

// Throws UsageError if this machine's memory cannot hold the problem, along with what checking it takes.
void require_memory_for(const Problem& problem);

}  // namespace lab
