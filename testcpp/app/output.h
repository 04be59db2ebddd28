// Output that was lost must not pass for a success.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "testcpp/plugin/text.h"

namespace lab {

// Throws UsageError if standard output is closed, or if any write to it has failed. Call it last, and also
// first: the next file or socket to be opened would take the place of a closed standard output.
inline void flush_output() {
  errno = 0;
  if (fcntl(STDOUT_FILENO, F_GETFD) >= 0 && std::fflush(stdout) == 0 && !std::ferror(stdout)) return;
  // A stream remembers that an earlier write failed, but not why. One more write finds that out.
  const bool cause_is_known = errno != 0 || write(STDOUT_FILENO, "\n", 1) < 0;
  throw UsageError(format("cannot write to standard output: %s",
                          cause_is_known ? std::strerror(errno) : "some of the output was lost"));
}

}  // namespace lab
