// The lines of the kernel's own source that the sanitizer or the compiler points at.
#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "testcpp/harness/process/sanitizer.h"

namespace lab {

class SourceLines {
 public:
  // Relative names start from `root`, where the compiler ran.
  explicit SourceLines(std::filesystem::path root) : root_(std::move(root)) {}

  // Without the frames of the harness, the system's headers and its libraries.
  Stack own(const Stack& stack) const;

  // The innermost of the frames in the file of the outermost. It says more than a line of a helper's header.
  static Frame in_outermost_file(const Stack& stack) {
    return *std::find_if(stack.begin(), stack.end(),
                         [&](const Frame& frame) { return frame.file == stack.back().file; });
  }

  std::string place(const Frame& frame) const;  // "mine.cpp:17"
  std::string text(const Frame& frame) const;   // what that line says

  // "mine.cpp:17, in pack_a: *to++ = A(i, p);"
  std::string quote(const Frame& frame) const;

 private:
  std::filesystem::path root_;
};

// One of the compiler's, or of the undefined-behaviour sanitizer's.
struct Warning {
  Frame at;
  std::string message, flag;  // the flag without its "-W"
};

// From the lines that look like "FILE:LINE:COLUMN: KIND: MESSAGE [-WFLAG]".
std::vector<Warning> parse_warnings(const std::vector<std::string>& lines, const std::string& kind);

}  // namespace lab
