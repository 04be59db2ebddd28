// The problems that a kernel must get right before it is timed. docs/checking.md says what each kind catches.
#pragma once

#include <vector>

#include "testcpp/harness/problem/problem.h"

namespace lab {

// The simplest come first, so that the first failure is easy to read. Only a kernel `on_cpu` has cache
// blocks, and gets the large cases that cross two of them.
std::vector<Problem> make_checks(const Fixed& fixed, std::uint64_t seed, bool on_cpu = true);

// For the CUDA simulator, where a block costs the same however little of its tile is used.
std::vector<Problem> make_simulator_checks(const Fixed& fixed, std::uint64_t seed);

// A few small ones, for Oclgrind.
std::vector<Problem> make_few_checks(const Fixed& fixed, std::uint64_t seed);

}  // namespace lab
