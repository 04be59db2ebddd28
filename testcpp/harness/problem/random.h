// Random numbers that are the same for the same seed on every machine, which <random>'s distributions are
// not.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "testcpp/plugin/call.h"

namespace lab {

// The SplitMix64 generator's n-th output, with no need to make those before it.
GEMMLAB_ANYWHERE constexpr std::uint64_t random_bits(std::uint64_t seed, std::uint64_t n) {
  std::uint64_t x = seed + (n + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

class Random {
 public:
  explicit Random(std::uint64_t seed) : seed_(seed) {}

  std::uint64_t bits() { return random_bits(seed_, drawn_++); }
  Index between(Index low, Index high) { return low + static_cast<Index>(bits() % (high - low + 1)); }

  double fraction() {
    return double(bits() >> 11) * 0x1p-53;
  }  // from 0 up to 1, with all of a double's digits

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[bits() % choices.size()];
  }

 private:
  std::uint64_t seed_, drawn_ = 0;
};

}  // namespace lab
