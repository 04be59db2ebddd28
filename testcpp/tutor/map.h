// A picture of a wrong result.
#pragma once

#include <string>

#include "testcpp/harness/trial.h"

namespace lab {

// A map of C beside its first wrong entries, or nothing if no entry is wrong. The trial must just have had
// one call, on a problem that its reference affords. Its C is lost.
std::string map_of(const Trial& trial, const Problem& problem);

}  // namespace lab
