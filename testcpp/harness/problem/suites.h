// The named sets of shapes that kernels are compared on.
#pragma once

#include <string>
#include <vector>

#include "problem.h"

namespace lab {

std::vector<std::string> suite_names();

// Throws UsageError for an unknown name. The random suites differ from seed to seed.
std::vector<Problem> make_suite(const std::string& name, std::uint64_t seed, bool for_gpu = false);

}  // namespace lab
