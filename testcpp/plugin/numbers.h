// The five precisions. The checker computes in a Wide type, double or std::complex<double>, whatever is
// stored.
#pragma once

#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "testcpp/plugin/call.h"

namespace lab {

using Complex = std::complex<double>;

struct NumberFormat {
  const char* name;
  int parts;  // 2 for complex numbers
  int part_bytes;
  int digits, sum_digits;  // significand bits of what is stored, and of what is accumulated
  double smallest_normal;

  constexpr Index bytes() const { return Index{parts} * part_bytes; }
};

constexpr NumberFormat format_of(Precision precision) {
  switch (precision) {
    case Precision::kHalf: return {"half", 1, 2, 11, 24, 0x1p-14};
    case Precision::kSingle: return {"single", 1, 4, 24, 24, 0x1p-126};
    case Precision::kComplex: return {"complex", 2, 4, 24, 24, 0x1p-126};
    case Precision::kDoubleComplex: return {"double complex", 2, 8, 53, 53, 0x1p-1022};
    default: return {"double", 1, 8, 53, 53, 0x1p-1022};
  }
}

// IEEE binary16, by hand because g++ 11 and clang 14 have no such type on x86.
inline double from_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const double size = exponent == 0   ? fraction * 0x1p-24
                      : exponent < 31 ? (1024 + fraction) * 0x1p-25 * (1 << exponent)
                      : fraction == 0 ? std::numeric_limits<double>::infinity()
                                      : std::numeric_limits<double>::quiet_NaN();
  return bits >> 15 ? -size : size;
}

// For NaN, and for values that a half holds exactly.
inline std::uint16_t to_half(double value) {
  if (std::isnan(value)) return 0x7e00;
  const int exponent = std::abs(value) < 0x1p-14 ? -14 : std::ilogb(value);
  const int significand = static_cast<int>(std::ldexp(std::abs(value), 10 - exponent));
  return (std::signbit(value) << 15) + ((exponent + 14) << 10) + significand;
}

inline double load_part(const void* data, Index index, int bytes) {
  if (bytes == 8) return static_cast<const double*>(data)[index];
  if (bytes == 4) return static_cast<const float*>(data)[index];
  return from_half(static_cast<const std::uint16_t*>(data)[index]);
}

inline void store_part(void* data, Index index, int bytes, double value) {
  if (bytes == 8) {
    static_cast<double*>(data)[index] = value;
  } else if (bytes == 4) {
    static_cast<float*>(data)[index] = static_cast<float>(value);
  } else {
    static_cast<std::uint16_t*>(data)[index] = to_half(value);
  }
}

template <class Wide>
Wide load(const void* data, Index index, int part_bytes) {
  if constexpr (std::is_same_v<Wide, double>) {
    return load_part(data, index, part_bytes);
  } else {
    return {load_part(data, 2 * index, part_bytes), load_part(data, 2 * index + 1, part_bytes)};
  }
}

inline void store(void* data, Index index, int part_bytes, double value) {
  store_part(data, index, part_bytes, value);
}

inline void store(void* data, Index index, int part_bytes, Complex value) {
  store_part(data, 2 * index, part_bytes, value.real());
  store_part(data, 2 * index + 1, part_bytes, value.imag());
}

// The absolute value. It skips std::abs's slow care for overflow: a result that large is wrong anyway.
inline double magnitude(double x) { return std::abs(x); }
inline double magnitude(Complex z) { return std::sqrt(z.real() * z.real() + z.imag() * z.imag()); }

template <class Wide>
Wide as(Complex z) {
  if constexpr (std::is_same_v<Wide, double>) {
    return z.real();
  } else {
    return z;
  }
}

// Calls `use` with a value of the precision's Wide type.
template <class Use>
decltype(auto) with_wide_type(Precision precision, const Use& use) {
  return format_of(precision).parts == 1 ? use(0.0) : use(Complex());
}

}  // namespace lab
