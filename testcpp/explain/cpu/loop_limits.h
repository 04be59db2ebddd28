// Each of a core's resources sets a least time for a turn of the hot loop. Those that need longer than the
// multiply-adds do are its faults.
#pragma once

#include "findings.h"

namespace lab {

// In slots, on a typical core: in a cycle, two multiply-adds, two loads, one store, and five instructions.
constexpr double kCycle = 2, kLoad = 1, kStore = 2, kInstruction = 0.4, kLineFromL2 = 2.5;
constexpr double kDivide = 10, kGatheredLane = 4, kAtomic = 30, kSplit = 2, kCall = 4;

struct Limit {
  double slots;  // for a turn
  Finding finding;
};

struct Limits {
  double fmas;  // in a turn, each of which takes a slot
  std::vector<Limit> faults;
};

Limits limits_of(const Evidence& evidence);

}  // namespace lab
