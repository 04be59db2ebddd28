// The command line.
#pragma once

#include <string>
#include <vector>

#include "problem.h"

namespace lab {

struct Options {
  std::vector<std::string> kernels, suites;
  std::vector<std::string> with, includes;  // more of a kernel's files, and its include path
  std::vector<Problem> sizes;
  std::vector<Problem> cases;      // if any, they replace the checks
  std::vector<std::string> peers;  // empty for all that are installed
  std::string reference, csv;
  std::string device;      // of OpenCL
  bool simulated = false;  // whether that is Oclgrind
  Fixed fixed;
  double beta = 1;
  std::uint64_t seed = 0;
  double budget = 0.1, timeout = 5;  // seconds
  bool check_only = false, in_process = false, sanitize = false, explain = false, list = false, help = false;
  bool debug = false, names_precision = false, untrusted = false, allow_strassen = false;

  // Every word but the kernels, --seed and --csv: what it takes to repeat the run without losing its results.
  std::vector<std::string> other_words;

  std::string command(std::vector<std::string> with_kernels,
                      const std::string& program = "./test_gemm") const;
  bool names_shapes() const { return !suites.empty() || !sizes.empty(); }
};

// Throws UsageError.
Options parse_options(int argc, char** argv);

std::string usage();

}  // namespace lab
