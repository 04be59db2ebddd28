// --debug: opens a kernel in gdb or lldb, on the case that it fails.
#pragma once

#include "testcpp/harness/entrant.h"
#include "testcpp/harness/options.h"

namespace lab {

// Rebuilds only the kernel, unoptimised. Returns when the debugger ends. Throws UsageError.
void open_debugger(const Entrant& entrant, const Options& options, Project& project);

// Throws UsageError if there is none, so that the user learns that before any work is done.
std::string find_debugger(const Project& project);

}  // namespace lab
