// Where the well-known BLAS libraries get installed.
#pragma once

#include <string>
#include <vector>

namespace lab {

struct KnownBlas {
  std::string name;
  bool fast;
  std::vector<std::string> candidates;  // paths or names for dlopen, in order of preference
};

// Apple's BLAS. On Apple silicon it multiplies on a matrix unit beside the cores, and so can pass their peak.
constexpr char kAccelerate[] = "Accelerate";

// In the order in which they are tried as the reference. `own_prefixes` is a folder with an installation
// prefix for each of some.
std::vector<KnownBlas> known_blas_libraries(const std::string& own_prefixes);

}  // namespace lab
