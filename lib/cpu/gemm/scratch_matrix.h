// Uninitialised matrices for copies. Each column is contiguous, and starts on a cache line.
#pragma once

#include <cstdlib>

#include "tiling.h"

namespace gemmlab {

// A length in whole cache lines.
template <class T>
Index padded_length(Index length) {
  return round_up_to_power_of_two(length, kPerCacheLine<T>);
}

template <class T, Index Size>
class OnStack {
 public:
  T* data() { return reinterpret_cast<T*>(reals_); }
  Matrix<T> view(Index rows, Index cols) { return column_major(data(), rows, cols, padded_length<T>(rows)); }

 private:
  // An array of std::complex would be filled with zeros.
  alignas(kCacheLineBytes) Real<T> reals_[Size * kComponents<T>];
};

// It is false if memory has run out, so its user must be able to do without.
template <class T>
class OnHeap {
 public:
  OnHeap(Index rows, Index cols)
      : memory_(
            static_cast<T*>(std::aligned_alloc(kCacheLineBytes, padded_length<T>(rows) * cols * sizeof(T)))) {
  }
  ~OnHeap() { std::free(memory_); }
  OnHeap(const OnHeap&) = delete;
  OnHeap& operator=(const OnHeap&) = delete;

  explicit operator bool() const { return memory_ != nullptr; }
  Matrix<T> view(Index rows, Index cols) const {
    return column_major(memory_, rows, cols, padded_length<T>(rows));
  }

 private:
  T* const memory_;
};

}  // namespace gemmlab
