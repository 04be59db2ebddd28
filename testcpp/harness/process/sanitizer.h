// What the address sanitizer says when it stops a kernel.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "testcpp/plugin/call.h"

namespace lab {

struct Frame {
  std::string function, file;
  int line = 0;
};
using Stack = std::vector<Frame>;  // the innermost call first

struct SanitizerReport {
  std::string kind;  // in the sanitizer's words, such as "heap-buffer-overflow" or "SEGV"
  Fault::Kind access = Fault::kAccess;
  Stack stack;

  // The buffer, where the sanitizer knows it.
  std::string variable;
  Index bytes = -1;
  bool before_start = false;
  Stack made_at, freed_at;

  // Whether it misused memory of its own, and not A, B or C.
  bool in_own_buffer() const;
  Fault::Kind fault() const;
  std::string summary() const;  // "it wrote past the end of `tile`, an array of 256 bytes on the stack"
};

// In the process that is about to become the sanitizer's host.
void set_sanitizer_options(const std::string& host, bool find_lines);

std::optional<SanitizerReport> parse_sanitizer_report(const std::string& errors);

}  // namespace lab
