// From the names that users type to kernels.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "project.h"
#include "ref/installed.h"

namespace lab {

// Kernels are compared only with others of their own kind.
enum class Device { kCpu, kCuda, kCudaFromHost, kOpenCl, kSimulated };

inline bool timed_on_device(Device device) { return device == Device::kCuda || device == Device::kOpenCl; }

// A CPU kernel built again, hardly optimised, and where it can be with the address sanitizer.
struct SecondBuild {
  std::string plug_in;                     // empty if there is none
  std::string sanitizer_host = {};         // the program that loads it, if it is sanitized
  std::vector<std::string> warnings = {};  // the compiler's lines
};

struct Kernel {
  std::string name;
  std::filesystem::path source;        // a file or a folder; empty for a library
  std::vector<std::string> libraries;  // candidates to load; for a source file, its plug-in once it is built
  Device device = Device::kCpu;
  bool peer = false;
  std::string compiler;     // its version and flags, once a source file is built
  bool optional = false;    // left out, not an error, if it is not installed
  bool known_blas = false;  // OpenBLAS, BLIS or MKL
  Sources own = {};         // all the files of a source that is not a rung, or has been tuned
  std::string tuned = {};   // the values that a tuning file gave its parameters

  bool wants_second_build = false;
  SecondBuild second_build = {};

  // A kernel on a real GPU or OpenCL device is also checked in the simulator, which sees every race.
  bool wants_simulation = false;
  std::string simulation = {};  // the plug-in for that; empty if it does not build

  Sources sources() const { return own.files.empty() ? Sources{{source}} : own; }
  bool compiles_as_it_goes() const {
    return device == Device::kOpenCl && !source.empty() && !sources().has(".cl");
  }
  bool is_opencl() const;  // on a device or in the simulator
  bool can_be_simulated() const { return !source.empty() && (sources().has(".cu") || sources().has(".cl")); }
  bool is_optimised() const;     // false if its flags make a timing meaningless
  std::string argument() const;  // what names it on the command line
};

// Every source file in the steps' folders, in the ladder's order.
std::vector<Kernel> all_rungs(const Project& project);

std::vector<KnownBlas> known_blas_libraries(const Project& project);

// Both throw UsageError for a name that matches nothing. No names stand for the defaults.
std::vector<Kernel> select_kernels(const Project& project, const std::vector<std::string>& names);
std::vector<Kernel> select_peers(const Project& project, const std::vector<std::string>& names);

// Adds --with's files, --include's folders and --define's macros to each kernel that is not a rung. Throws
// UsageError.
void add_sources(std::vector<Kernel>& kernels, const std::vector<std::string>& files,
                 const std::vector<std::string>& includes, const std::vector<std::string>& macros);

// Gives each source its plug-in, if it builds, and if asked a CPU kernel its sanitized build too.
void build_kernels(Project& project, std::vector<Kernel>& kernels, bool sanitized_too = false);

// The same for the plug-ins that check GPU kernels in the simulator.
void build_simulations(Project& project, std::vector<Kernel>& kernels);

}  // namespace lab
