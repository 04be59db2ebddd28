// From the names that users type to kernels.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "project.h"
#include "ref/installed.h"

namespace lab {

// Kernels are compared only with others of their own kind.
enum class Device { kCpu, kCuda, kCudaFromHost };

struct Kernel {
  std::string name;
  std::filesystem::path source;        // empty for a library
  std::vector<std::string> libraries;  // candidates to load; for a source file, its plug-in once it is built
  Device device = Device::kCpu;
  bool peer = false;
  std::string compiler;   // its version and flags, once a source file is built
  bool optional = false;  // left out, not an error, if it is not installed
};

// Every source file in the steps' folders, in the ladder's order.
std::vector<Kernel> all_rungs(const Project& project);

std::vector<KnownBlas> known_blas_libraries(const Project& project);

// Both throw UsageError for a name that matches nothing. No names stand for the defaults.
std::vector<Kernel> select_kernels(const Project& project, const std::vector<std::string>& names);
std::vector<Kernel> select_peers(const Project& project, const std::vector<std::string>& names);

}  // namespace lab
