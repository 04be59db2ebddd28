// What cuda::barrier, cuda::pipeline and cooperative groups share: a copy of any length, by one thread or
// many.
#pragma once

#include "calls.h"

namespace cuda {

enum thread_scope { thread_scope_system, thread_scope_device, thread_scope_block, thread_scope_thread };

template <std::size_t Alignment>
struct aligned_size_t {
  std::size_t value;
  constexpr explicit aligned_size_t(std::size_t bytes) : value(bytes) {}
  constexpr operator std::size_t() const { return value; }
};

}  // namespace cuda

namespace simulator {

template <class Size>
constexpr std::size_t kPromisedAlignment = 0;
template <std::size_t Alignment>
constexpr std::size_t kPromisedAlignment<cuda::aligned_size_t<Alignment>> = Alignment < 16 ? Alignment : 16;

template <class Size>
void copy_alone(void* to, const void* from, Size bytes, const void* barrier) {
  copy_range_async(to, from, bytes, kPromisedAlignment<Size>, barrier);
}

// The group's threads take pieces in turn.
template <class Group, class Size>
void copy_together(const Group& group, void* to, const void* from, Size size, const void* barrier) {
  const std::size_t bytes = size, all_bits = bytes | std::uintptr_t(to) | std::uintptr_t(from) | 16;
  const std::size_t piece = kPromisedAlignment<Size> ? kPromisedAlignment<Size> : all_bits & -all_bits;
  for (std::size_t at = group.thread_rank() * piece; at < bytes; at += group.size() * piece)
    copy_range_async(static_cast<char*>(to) + at, static_cast<const char*>(from) + at, piece, piece, barrier);
}

}  // namespace simulator
