// The problems that a kernel must get right before it is timed.
#pragma once

#include <vector>

#include "problem.h"

namespace lab {

// The simplest come first, so that the first failure is easy to read.
std::vector<Problem> make_checks(const Fixed& fixed, std::uint64_t seed);

// A few small ones, for a simulated device.
std::vector<Problem> make_few_checks(const Fixed& fixed, std::uint64_t seed);

}  // namespace lab
