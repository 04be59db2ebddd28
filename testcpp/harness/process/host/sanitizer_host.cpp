// The host of a kernel built with the address sanitizer.
// That sanitizer must be in a program from its start, so a forked copy of the harness will not do.
#include <algorithm>
#include <cstdlib>

#include "testcpp/harness/process/host.h"

// The sanitizer's own refuses a size that is no multiple of the alignment. C17 and glibc allow one.
extern "C" [[gnu::visibility("default")]] void* aligned_alloc(std::size_t alignment, std::size_t bytes) {
  void* memory = nullptr;
  return posix_memalign(&memory, std::max(alignment, sizeof(void*)), bytes) == 0 ? memory : nullptr;
}

int main(int argc, char** argv) {
  lab::serve_if_host(argc, argv);
  return 2;
}
