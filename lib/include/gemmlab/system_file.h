// Reads the short files in which Linux describes the machine.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace gemmlab {

// It takes no memory from the heap, because the library's first call must work without any.
// A missing file is like an empty one.
template <int MostBytes = 64>
class SystemFile {
 public:
  SystemFile(const char* folder, const char* name) {
    char path[kLongestPath];
    if (std::snprintf(path, sizeof path, "%s/%s", folder, name) >= kLongestPath) return;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    if (read(file, text_, sizeof text_ - 1) < 0) text_[0] = '\0';
    close(file);
  }

  std::string_view text() const { return text_; }

  // The number that follows `skipped` others, or 0 if there is none.
  long number(int skipped = 0) const {
    char* rest = nullptr;
    long value = std::strtol(text_, &rest, 10);
    for (; skipped > 0; --skipped) value = std::strtol(rest, &rest, 10);
    return value;
  }

 private:
  static constexpr int kLongestPath = 1024;
  char text_[MostBytes] = {};
};

}  // namespace gemmlab
