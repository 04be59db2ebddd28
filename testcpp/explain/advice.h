// From the evidence to the next thing to try.
#pragma once

#include <optional>

#include "evidence.h"

namespace lab {

constexpr double kNearTheRoof = 0.75, kCliff = 1.25;

// What is known of a CPU kernel's speed on one shape.
struct Symptoms {
  double share_of_roof = 0;
  int widest_bits = 0;
  std::optional<HotLoop> loop = {};
  double cliff = 1;          // the speed just below a power of two over that on it, at worst
  double fall = 1;           // the speed on a cube that fits in cache over that on this shape
  double excess_misses = 0;  // the simulated L2 misses over a packed kernel's; 0 if not known
  bool small = false;        // whether a side of the shape is shorter than a cache block
  bool machine_was_busy = false;
};

std::string next_step(const Symptoms& symptoms);
std::string next_step(const CudaResources& function);

}  // namespace lab
