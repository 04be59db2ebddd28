#include "workspace.h"

#include <gemmlab/matrix.h>
#include <pthread.h>
#include <sys/mman.h>

#include <cstdlib>

#include "once.h"

namespace gemmlab {
namespace {

// On one huge page a packed block is physically contiguous, so it spreads evenly over the sets of L2.
constexpr Index kHugePage = Index{2} << 20;
constexpr std::size_t kHeader = 64;  // a cache line that holds the buffer's size

// A thread_local object would be gone by the time a static destructor or an exit handler calls us.
pthread_key_t buffer_key;
const bool kHasKey = pthread_key_create(&buffer_key, std::free) == 0;

constinit ForkSafeMutex fallback_mutex;

}  // namespace

void* thread_workspace(std::size_t bytes) {
  if (!kHasKey) return nullptr;
  void* buffer = pthread_getspecific(buffer_key);
  if (!buffer || *static_cast<std::size_t*>(buffer) < bytes) {
    const std::size_t size = round_up(static_cast<Index>(kHeader + bytes), kHugePage);
    void* larger = std::aligned_alloc(kHugePage, size);
    if (!larger || pthread_setspecific(buffer_key, larger) != 0) {
      std::free(larger);
      return nullptr;
    }
    std::free(buffer);
    buffer = larger;
#ifdef MADV_HUGEPAGE
    madvise(buffer, size, MADV_HUGEPAGE);
#endif
    *static_cast<std::size_t*>(buffer) = size - kHeader;
  }
  return static_cast<char*>(buffer) + kHeader;
}

bool has_spare_memory() {
  constexpr std::size_t kFewSmallNeeds = std::size_t{120} << 10;
  void* volatile trial = std::malloc(kFewSmallNeeds);  // volatile, or the compiler assumes that it succeeds
  const bool succeeded = trial != nullptr;
  std::free(trial);
  return succeeded;
}

FallbackBuffer::FallbackBuffer() { fallback_mutex.lock(); }

FallbackBuffer::~FallbackBuffer() { fallback_mutex.unlock(); }

void* FallbackBuffer::data() {
  alignas(64) static char buffer[kBytes];
  return buffer;
}

}  // namespace gemmlab
