// A tile without __shared__ is an array for each thread. It shows at the next barrier: each thread has filled
// only a part of its own, and not the same part.
#pragma once

#include <map>

#include "block.h"

namespace simulator {

class PrivateArrays {
 public:
  void start_block(bool shares_memory);
  void note_sharing() { shares_memory_ = true; }
  void declare(const void* array, std::size_t bytes, const char* name, const void* code);

  // When a thread comes to a barrier, and when all have.
  void note_barrier(const Thread& thread) {
    if (!declared_.empty()) note_written_parts(thread);
  }
  void compare_threads(const Thread& waiting);

 private:
  struct Array {
    const char* begin;
    std::size_t bytes;
    const char* name;
    std::size_t written_parts = 0;  // a hash of which they are; 0 if they are none, or most
  };

  void note_written_parts(const Thread& thread);

  std::map<std::pair<int, const void*>, Array> declared_;  // by thread, and then by declaration
  int barriers_ = 0;
  bool shares_memory_ = false;  // without any, a barrier has nothing to protect
};

inline PrivateArrays private_arrays;

}  // namespace simulator
