// From the words that the user typed to the options, and back.
#pragma once

#include <string>
#include <vector>

#include "testcpp/harness/options.h"

namespace lab {

// Throws UsageError.
Options parse_options(int argc, char** argv);

// The command that repeats the run on these kernels.
std::string repeating_command(const Options& options, std::vector<std::string> kernels,
                              const std::string& program = "./test_gemm");

std::string usage();

}  // namespace lab
