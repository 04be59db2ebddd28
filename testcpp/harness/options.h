// What the user has asked for. app/command_line.h reads it from the command line.
#pragma once

#include <string>
#include <vector>

#include "testcpp/harness/problem/problem.h"

namespace lab {

struct Options {
  std::vector<std::string> kernels, suites;
  std::vector<std::string> with, includes;  // more of a kernel's files, and its include path
  std::vector<std::string> macros;          // that it is compiled with, such as "MR=4"
  std::vector<Problem> sizes;
  std::vector<Problem> cases;      // if any, they replace the checks
  std::vector<std::string> peers;  // empty for all that are installed
  std::string reference, csv, counts;
  bool standard_caches = false;
  std::string device;     // of OpenCL
  bool oclgrind = false;  // whether that is Oclgrind
  bool simulate = false;  // whether GPU kernels run in the CUDA simulator even if there is a device
  Fixed fixed;
  double beta = 1;
  std::uint64_t seed = 0;
  double budget = 0.1, timeout = 5;  // seconds
  bool check_only = false, in_process = false, sanitize = false, explain = false, list = false, help = false;
  bool debug = false, names_precision = false, untrusted = false, allow_strassen = false;

  // Every word but the kernels, --seed and --csv: what it takes to repeat the run without losing its results.
  std::vector<std::string> other_words;

  bool names_shapes() const { return !suites.empty() || !sizes.empty(); }
};

}  // namespace lab
