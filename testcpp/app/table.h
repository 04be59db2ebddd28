// What ./test_gemm prints.
#pragma once

#include <vector>

#include "testcpp/harness/entrant.h"

namespace lab {

std::string verdict_text(Status status);
void print_trimmed(std::string line);

// Takes the measurements one by one, and prints each as it comes.
class Table {
 public:
  // A few problems get a block each. Many get a line each, and then one block of geometric means.
  Table(const std::vector<Entrant>& entrants, const std::vector<Problem>& problems);

  void add(const Measurement& measurement);
  void finish() const;

  const std::vector<Measurement>& measurements() const { return measurements_; }

 private:
  void print_block(const std::string& title, const std::vector<Measurement>& measurements) const;
  void print_line(const Measurement& measurement) const;

  const std::vector<Entrant>& entrants_;
  bool compact_;
  int name_width_ = 6, shape_width_ = 5;
  std::vector<Measurement> measurements_;
};

// A line for each kernel, for a run that times nothing.
void print_verdicts(const std::vector<Entrant>& entrants);

// A line for each kernel with parts, and why those that failed did. Unless `always`, only if it failed.
void print_parts(const std::vector<Entrant>& entrants, bool always);

// Why each kernel that did not pass did not.
void print_reasons(const std::vector<Entrant>& entrants);

}  // namespace lab
