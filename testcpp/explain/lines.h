// How --explain prints each kind of evidence.
#pragma once

#include <stdexcept>

#include "testcpp/harness/progress.h"
#include "testcpp/plugin/text.h"

namespace lab {

// Some evidence cannot be had. The text says why.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A line that cannot be had says why, and the others go on.
template <class Text>
void print_line(const char* label, const Text& text) {
  show_progress(format("%s ...", label));
  std::string lines;
  try {
    lines = text();
  } catch (const Unavailable& why) {
    lines = format("left out: %s", why.what());
  }
  show_progress("");
  std::printf("  %-11s%s\n", label, indented(lines, std::string(13, ' ')).c_str());
  std::fflush(stdout);
}

// "1. The first\n2. The second", with each one's further lines set in.
inline std::string numbered(std::vector<std::string> steps) {
  for (std::size_t index = 0; index < steps.size(); ++index)
    steps[index] = format("%zu. ", index + 1) + indented(steps[index], "   ");
  return join(steps, "\n");
}

}  // namespace lab
