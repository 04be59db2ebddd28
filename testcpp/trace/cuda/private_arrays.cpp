#include "private_arrays.h"

namespace simulator {
namespace {

// A few threads and barriers show it, if any do.
constexpr int kBarriersWatched = 2;
bool is_watched(const Thread& thread) { return thread.index < 2 || thread.index == block.size - 1; }

}  // namespace

void PrivateArrays::start_block(bool shares_memory) {
  shares_memory_ = shares_memory;
  declared_.clear();
  barriers_ = 0;
}

void PrivateArrays::declare(const void* array, std::size_t bytes, const char* name, const void* code) {
  if (is_watched(*running) && barriers_ < kBarriersWatched)
    declared_[{running->index, code}] = {static_cast<const char*>(array), bytes, name};
}

void PrivateArrays::note_written_parts(const Thread& thread) {
  for (auto& [key, array] : declared_) {
    if (key.first != thread.index) continue;
    std::size_t hash = 0, written = 0;
    for (std::size_t at = 0; at + 2 <= array.bytes; at += 2) {
      if (!is_poison(array.begin + at, 2)) hash = 31 * hash + at / 8 + 1, written += 2;
    }
    array.written_parts = 2 * written <= array.bytes ? hash : 0;
  }
}

void PrivateArrays::compare_threads(const Thread& waiting) {
  if (!shares_memory_ && !suspects[kSharesNothing])
    suspects[kSharesNothing] = {GpuBug::kTileNotShared,
                                "the threads wait for each other, but have no shared memory",
                                {{GpuBug::kBarrier, waiting.now.stopped_at}}};
  for (const auto& [key, array] : declared_) {
    const auto firsts = declared_.find({0, key.second});
    if (suspects[kPrivateTile] || firsts == declared_.end() ||
        firsts->second.written_parts == array.written_parts)
      continue;
    suspects[kPrivateTile] = {
        GpuBug::kTileNotShared,
        format("%s and %s each fill a different part of their own `%s`, and then wait for each other",
               thread_name(0).c_str(), thread_name(key.first).c_str(), array.name),
        {{GpuBug::kDeclared, key.second}, {GpuBug::kBarrier, block.threads[key.first].now.stopped_at}}};
  }
  if (++barriers_ >= kBarriersWatched) declared_.clear();
}

void declare_private(volatile void* array, std::size_t bytes, const char* name) {
  on_device(CALLER);
  poison(const_cast<void*>(array), bytes);
  private_arrays.declare(const_cast<void*>(array), bytes, name, CALLER);
}

}  // namespace simulator
