// A ratio to a peer means something only if the peer runs at its best.
#pragma once

#include <map>
#include <string>

#include "reference.h"
#include "testcpp/harness/kernels/machine.h"

namespace lab {

struct PeerSetting {
  std::map<std::string, std::string> environment;  // that gives it its best kernels
  std::string handicap;                            // why it is slow even so; empty if it is not
};

// For one of the well-known BLAS libraries. A choice of kernels that the user has made stands.
PeerSetting best_setting(const Kernel& peer, const Machine& machine, Reference& reference);

}  // namespace lab
