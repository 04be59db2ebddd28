// The processor or card that a group of kernels runs on.
#pragma once

#include <string>

#include "catalog.h"
#include "testcpp/plugin/call.h"

namespace lab {

struct Machine {
  std::string name;
  std::string peak_plug_in;
  bool is_cpu = true;        // as an OpenCL device may be
  bool only_single = false;  // whether the device lacks double precision
};

// Before kernels are built. The top rungs start with only the library's double precision: see lib/library.mk.
void ask_library_for(Precision precision);

// A line that names what is missing, with the command that gets it on this system. scripts/missing has the
// things.
std::string how_to_get(const Project& project, const std::string& thing);

// Throws UsageError, saying what is missing, if kernels of this kind cannot run here.
Machine find_machine(Project& project, Device device, bool in_process);

}  // namespace lab
