// Sizes as users type them. All of these throw UsageError.
#pragma once

#include <string>
#include <vector>

#include "problem.h"

namespace lab {

// "300", "2K" (2048) or "1M" (1048576), up to the BLAS's limit of 2^31 - 1.
Index parse_dimension(const std::string& text);

// "64,1K,100x7x300,8@500": cubes, M x N x K, and a batch count after the @.
std::vector<Problem> parse_sizes(const std::string& list);

// The other way: "100x7x300" or "8x8x8@500".
std::string size_text(const Problem& problem);

}  // namespace lab
