// sanitizer_host SOCKET ARENA PLUG-IN: a Worker's process for a kernel built with the address sanitizer.
// That sanitizer must be in a program from its start, so a forked copy of the harness will not do.
#include <cstdlib>

#include "testcpp/harness/process/channel.h"
#include "testcpp/harness/process/serve.h"

// The sanitizer's own refuses a size that is no multiple of the alignment. C17 and glibc allow one.
extern "C" [[gnu::visibility("default")]] void* aligned_alloc(std::size_t alignment, std::size_t bytes) {
  void* memory = nullptr;
  return posix_memalign(&memory, std::max(alignment, sizeof(void*)), bytes) == 0 ? memory : nullptr;
}

int main(int argc, char** argv) {
  lab::ServeTerms terms;
  if (argc != 4 || !lab::receive_message(std::atoi(argv[1]), terms, MSG_WAITALL)) return 2;
  lab::Arena arena(terms.arena_bytes, std::atoi(argv[2]));
  lab::serve(std::atoi(argv[1]), {argv[3]}, arena, terms);
}
