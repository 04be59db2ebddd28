// Numbers of 16 bits. Each operation is done in a wider type, and its result is rounded.
#pragma once

#include <type_traits>

#include "vectors.h"

namespace simulator {

struct HalfFormat {
  static std::uint16_t encode(double value) { return round_to_half(value); }
  static float decode(std::uint32_t bits) {
    const std::uint32_t sign = (bits & 0x8000) << 16, rest = (bits & 0x7fff) << 13;
    if ((bits & 0x7c00) == 0x7c00) return __builtin_bit_cast(float, sign | 0x7f800000 | rest);
    return __builtin_bit_cast(float, sign | rest) * 0x1p112F;  // the exponents' biases differ by 112
  }
};

// The upper half of a float.
struct BrainFormat {
  static std::uint16_t encode(double value) {
    const auto bits = __builtin_bit_cast(std::uint32_t, float(value));
    return value != value ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;  // ties go to even
  }
  static float decode(std::uint32_t bits) { return __builtin_bit_cast(float, bits << 16); }
};

// A float with 10 bits of fraction, as the tensor cores take it. Ties go away from zero.
inline float round_to_tf32(float value) {
  return value != value
             ? value
             : __builtin_bit_cast(float, (__builtin_bit_cast(std::uint32_t, value) + 0x1000) & ~0x1fffU);
}

template <class Format>
struct ShortFloat {
  std::uint16_t bits;

  ShortFloat() = default;
  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  ShortFloat(T value) : bits(Format::encode(double(value))) {}
  operator float() const { return Format::decode(bits); }
};

template <class Format>
using ShortPair = Vector2<ShortFloat<Format>>;

// NOLINTBEGIN(bugprone-macro-parentheses): an operator takes none.
#define GEMMLAB_SHORT_OPERATOR(op)                                                         \
  template <class F>                                                                       \
  ShortFloat<F> operator op(ShortFloat<F> x, ShortFloat<F> y) {                            \
    return double(x) op double(y);                                                         \
  }                                                                                        \
  template <class F>                                                                       \
  ShortPair<F> operator op(ShortPair<F> x, ShortPair<F> y) {                               \
    return {x.x op y.x, x.y op y.y};                                                       \
  }                                                                                        \
  template <class F>                                                                       \
  ShortFloat<F>& operator op##=(ShortFloat<F>& x, std::type_identity_t<ShortFloat<F>> y) { \
    return x = x op y;                                                                     \
  }                                                                                        \
  template <class F>                                                                       \
  ShortPair<F>& operator op##=(ShortPair<F>& x, ShortPair<F> y) {                          \
    return x = x op y;                                                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)
GEMMLAB_SHORT_OPERATOR(+)
GEMMLAB_SHORT_OPERATOR(-)
GEMMLAB_SHORT_OPERATOR(*)
GEMMLAB_SHORT_OPERATOR(/)

}  // namespace simulator
