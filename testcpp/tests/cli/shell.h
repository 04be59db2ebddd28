// Runs commands as a user would type them.
#pragma once

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cstdlib>

#include "testcpp/tests/unit/scratch.h"

struct Finished {
  int status;
  std::string out, err;
};

// From the project's root, where `make test` starts us. $BUILD is the configuration under test.
inline Finished shell(const std::string& command) {
  const Scratch logs;
  const std::string folder = logs.path;
  const int status = std::system(("(" + command + ") >" + folder + "/out 2>" + folder + "/err").c_str());
  return {WEXITSTATUS(status), logs.read("out"), logs.read("err")};
}

inline Finished test_gemm(const std::string& arguments) { return shell("\"$BUILD\"/test_gemm " + arguments); }

// A line for each row of a CSV file, with the fields of these columns. Python is a reader independent of
// ours.
inline std::string csv_columns(const std::string& path, const std::string& names) {
  return shell(
             "python3 -c 'import csv, sys\nfor row in csv.DictReader(sys.stdin):\n"
             "  assert None not in row and None not in row.values()\n"
             "  print(*(row[name] for name in sys.argv[1:]))' " +
             names + " <" + path)
      .out;
}

// For a test that needs figures, which ./test_gemm leaves out when other programs have spoiled them.
#define SKIP_IF_BUSY(run) \
  if ((run).out.find("too busy") != std::string::npos) GTEST_SKIP() << "the machine is too busy for figures"

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
