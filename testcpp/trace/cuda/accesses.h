// Every load and store of a thread passes through here: is the address good, does it race, what does it cost?
#pragma once

#include "memory.h"

namespace simulator {

// The region of the running thread's access, which is checked against the region's bounds. `is_aligned` says
// that it needs an address that is a multiple of its size.
Region& locate(const void* address, std::size_t bytes, GpuBug::Role role, const void* code, bool is_aligned);

[[noreturn]] void fail_misaligned(const void* address, std::size_t alignment, const Bug::Place& place);

// The widest aligned piece, of at most 16 bytes, that a range starts with.
inline std::size_t first_piece(std::uintptr_t address, std::size_t bytes) {
  std::size_t piece = 16;
  while (piece > bytes || address % piece != 0) piece /= 2;
  return piece;
}

}  // namespace simulator
