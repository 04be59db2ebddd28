#pragma once

#include <cstdio>
#include <cstdlib>

namespace lab {

// A command that cannot be confined is not run at all.
inline void require(bool done, const char* what) {
  if (done) return;
  std::perror(what);
  std::exit(125);
}

}  // namespace lab
