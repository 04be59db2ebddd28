// What the CUDA simulator counted in one call.
#pragma once

#include <vector>

#include "testcpp/harness/problem/problem.h"
#include "testcpp/harness/process/sanitizer.h"

namespace lab {

struct GpuCounts {
  struct Line {
    Frame at;  // the innermost line in the file of the __global__ function
    AccessKind kind;
    AccessCounts counts;
  };

  Problem problem;
  std::array<AccessCounts, kAccessKinds> totals = {};
  LaunchCounts launches = {};
  std::vector<Line> lines = {};  // in the source's order. Empty if the system cannot find source lines

  double multiply_adds() const { return problem.flops() / 2; }

  // What passes between the multiprocessors and global memory, in whole sectors.
  double global_bytes() const {
    return 32.0 * double(totals[kGlobalLoad].transactions + totals[kGlobalStore].transactions +
                         totals[kGlobalAtomic].transactions);
  }
  double shared_bytes() const { return double(totals[kSharedLoad].bytes + totals[kSharedStore].bytes); }

  // Wavefronts that another layout would have saved.
  std::int64_t bank_conflicts() const {
    const auto excess = [&](AccessKind kind) {
      return totals[kind].transactions - totals[kind].fewest_transactions;
    };
    return excess(kSharedLoad) + excess(kSharedStore);
  }
};

}  // namespace lab
