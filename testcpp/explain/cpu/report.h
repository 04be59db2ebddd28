// The evidence and the findings, as text.
#pragma once

#include <map>

#include "findings.h"
#include "testcpp/tutor/source_lines.h"

namespace lab {

class Report {
 public:
  // Looks up the source line of every instruction that ran.
  Report(const Evidence& evidence, const TracedBuild& build, const Project& project);

  std::string time_text() const;
  std::string traffic_text(const Bandwidths& bandwidths) const;
  std::string hot_loop_text() const;
  std::string finding_text(const Finding& finding) const;

 private:
  struct Place {
    int instruction;  // one of those on the line
    double share;     // of the time
  };

  // The source lines of this code, the slowest first.
  std::vector<Place> places_of(const Code& code) const;
  std::optional<Frame> caller_of(int instruction) const;
  std::string note_on(int instruction) const;

  const Evidence& evidence_;
  SourceLines lines_;
  std::map<int, Stack> stacks_;  // in the kernel's own files, and never empty
};

}  // namespace lab
