// The results file. docs/test_gemm.md lists its columns, which are only ever added to.
#pragma once

#include <fstream>
#include <string>
#include <vector>

#include "testcpp/harness/entrant.h"

namespace lab {

// What holds for every row of a table.
struct Conditions {
  std::string machine, reference;
  std::uint64_t seed = 0;
  std::string command;
  Bandwidths bandwidths = {};
};

// A field that a spreadsheet will show as this very text, and never run as a formula.
std::string csv_text(const std::string& text);

class Csv {
 public:
  // Throws UsageError if the file cannot be written, or holds something else. It is not yet emptied.
  // With no path, nothing is written.
  explicit Csv(std::string path, std::string header = results_header());

  void write(const std::string& rows);

  void add(const Measurement& measurement, const std::vector<Entrant>& entrants,
           const Conditions& conditions);

  // Rows with no shape, for a run that only checks.
  void add_verdicts(Precision precision, const std::vector<Entrant>& entrants, const Conditions& conditions);

 private:
  static std::string results_header();

  std::string path_, header_;
  std::ofstream file_;
};

}  // namespace lab
