// One line that says what is running, on a terminal only.
#pragma once

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <string>

namespace lab {

// An empty text clears the line. The cursor stays at its start, so that other output simply replaces it.
inline void show_progress(const std::string& text) {
  winsize window{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0) return;
  std::fprintf(stderr, "\033[K%.*s\r", window.ws_col > 0 ? window.ws_col - 1 : 79, text.c_str());
}

}  // namespace lab
