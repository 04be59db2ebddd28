// The file that --counts writes: a row for each CPU kernel and shape.
#pragma once

#include "csv.h"
#include "testcpp/harness/options.h"

namespace lab {

class CountsFile {
 public:
  // Without --counts it does nothing. Throws UsageError.
  CountsFile(const Options& options, Project& project);

  // Traces the entrants that have passed.
  void add(const std::vector<Entrant>& entrants, const std::vector<Problem>& problems);

 private:
  const Options& options_;
  Project& project_;
  std::optional<Csv> csv_;
};

}  // namespace lab
