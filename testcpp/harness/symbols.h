// From the addresses of a plug-in's instructions to their source lines.
#pragma once

#include <string>
#include <vector>

#include "testcpp/harness/process/sanitizer.h"

namespace lab {

// For each offset from the plug-in's start: its line, and those of the calls that were inlined there. A stack
// is empty if the system's tool, addr2line or atos, is missing or cannot tell.
std::vector<Stack> frames_at(const std::string& plug_in, const std::vector<CodeOffset>& offsets);

}  // namespace lab
