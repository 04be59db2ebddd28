// Memory for packing, and what to do when there is none.
#pragma once

#include <cstddef>

namespace gemmlab {

// The calling thread's own buffer, kept for its next call and freed when it ends. Null if memory ran out.
void* thread_workspace(std::size_t bytes);

// Whether the heap has room for a few small needs. Asking first is safer than catching std::bad_alloc: in a
// library that was loaded with dlopen, a thread's first exception needs memory too, and aborts without it.
bool has_spare_memory();

// The one static buffer that threads take turns with when memory has run out.
class FallbackBuffer {
 public:
  static constexpr std::size_t kBytes = std::size_t{1} << 20;

  FallbackBuffer();
  ~FallbackBuffer();
  FallbackBuffer(const FallbackBuffer&) = delete;
  FallbackBuffer& operator=(const FallbackBuffer&) = delete;

  static void* data();
};

}  // namespace gemmlab
