#pragma once

#include "simulator/calls.h"

inline void __pipeline_memcpy_async(void* to, const void* from, std::size_t bytes, std::size_t zeros = 0) {
  simulator::copy_async(to, from, bytes, bytes - zeros);
}
inline void __pipeline_commit() { simulator::commit_copies(); }
inline void __pipeline_wait_prior(std::size_t groups_left) { simulator::wait_for_copies(groups_left); }
