// What the tutor has found out about a kernel.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "testcpp/harness/problem/interface.h"
#include "testcpp/harness/process/worker.h"

namespace lab {

struct Diagnosis {
  std::string cause;                     // a name from docs/tutor.md, or "unknown"
  std::string summary;                   // one line
  std::string report;                    // one screen
  std::vector<Problem> cases;            // that the replay runs
  bool stops_a_debugger;                 // as a crash does
  std::optional<Multiples> whole_tiles;  // the sizes on which it is right, if it is right on no others
};

// In the order of their tasks.
constexpr std::array kPartNames{"pack_a", "pack_b", "micro_kernel", "macro_kernel"};

struct PartVerdicts {
  Panels a, b;
  std::array<Verdict, kPartNames.size()> verdicts = {};  // skipped where the kernel lacks the part

  bool failed() const {
    return std::any_of(verdicts.begin(), verdicts.end(),
                       [](const Verdict& v) { return is_failure(v.status); });
  }
};

}  // namespace lab
