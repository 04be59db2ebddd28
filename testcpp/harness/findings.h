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

// A bug that the CUDA simulator saw happen.
struct Caught {
  GpuBug bug;
  std::string seen;  // "thread 3 reads past the end of `tile`"

  // A kernel that passes has nothing to answer for, whatever the simulator suspects.
  static std::optional<Caught> in(const Reply& reply) {
    const GpuBug& bug = reply.outcome.bug;
    if (reply.verdict.passed() || bug.kind <= GpuBug::kNone || bug.kind >= GpuBug::kKinds) return {};
    return Caught{bug, reply.outcome.reason.str()};
  }
};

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
