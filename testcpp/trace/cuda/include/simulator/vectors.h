// float4 and its kin. A card moves each whole, in one aligned access, so a copy here is one access too.
#pragma once

#include <type_traits>

#include "calls.h"

namespace simulator {

using SixteenBytes = std::uint64_t __attribute__((vector_size(16)));

// It is volatile, or the compiler would split it into the members' accesses.
template <std::size_t Bytes>
[[gnu::always_inline]] inline void copy_whole(void* to, const void* from) {
  using Word = std::conditional_t<Bytes == 2, std::uint16_t,
                                  std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>>;
  if constexpr (Bytes <= 8) {
    *static_cast<volatile Word*>(to) = *static_cast<const volatile Word*>(from);
  } else {
    *static_cast<volatile SixteenBytes*>(to) = *static_cast<const volatile SixteenBytes*>(from);
  }
  if constexpr (Bytes > 16)
    copy_whole<Bytes - 16>(static_cast<char*>(to) + 16, static_cast<const char*>(from) + 16);
}

template <class T>
struct alignas(2 * sizeof(T)) Vector2 {
  T x, y;

  Vector2() = default;
  constexpr Vector2(T x, T y = T()) : x(x), y(y) {}
  Vector2(const Vector2& other) { *this = other; }
  Vector2& operator=(const Vector2& other) {
    copy_whole<sizeof(Vector2)>(this, &other);
    return *this;
  }
};

template <class T>
struct Vector3 {
  T x, y, z;
};

template <class T>
struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) Vector4 {
  T x, y, z, w;

  Vector4() = default;
  constexpr Vector4(T x, T y = T(), T z = T(), T w = T()) : x(x), y(y), z(z), w(w) {}
  Vector4(const Vector4& other) { *this = other; }
  Vector4& operator=(const Vector4& other) {
    copy_whole<sizeof(Vector4)>(this, &other);
    return *this;
  }
};

// A union cannot be copied if a member has a copy of its own, so there the translator puts these in their
// place.
template <class Vector>
struct InUnion;

template <class T>
struct alignas(Vector2<T>) InUnion<Vector2<T>> {
  T x, y;

  InUnion() = default;
  InUnion(Vector2<T> whole) : x(whole.x), y(whole.y) {}
  constexpr InUnion(T x, T y = T()) : x(x), y(y) {}
  operator Vector2<T>() const { return {x, y}; }
};

template <class T>
struct alignas(Vector4<T>) InUnion<Vector4<T>> {
  T x, y, z, w;

  InUnion() = default;
  InUnion(Vector4<T> whole) : x(whole.x), y(whole.y), z(whole.z), w(whole.w) {}
  constexpr InUnion(T x, T y = T(), T z = T(), T w = T()) : x(x), y(y), z(z), w(w) {}
  operator Vector4<T>() const { return {x, y, z, w}; }
};

}  // namespace simulator

#define GEMMLAB_VECTORS(name, T)                                     \
  using name##2 = simulator::Vector2<T>;                             \
  using name##4 = simulator::Vector4<T>;                             \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
#define GEMMLAB_ALL_VECTORS(name, T)     \
  using name##3 = simulator::Vector3<T>; \
  GEMMLAB_VECTORS(name, T)

GEMMLAB_VECTORS(uint, unsigned)
GEMMLAB_ALL_VECTORS(int, int)
GEMMLAB_ALL_VECTORS(char, signed char)
GEMMLAB_ALL_VECTORS(uchar, unsigned char)
GEMMLAB_ALL_VECTORS(short, short)
GEMMLAB_ALL_VECTORS(ushort, unsigned short)
GEMMLAB_ALL_VECTORS(long, long)
GEMMLAB_ALL_VECTORS(ulong, unsigned long)
GEMMLAB_ALL_VECTORS(longlong, long long)
GEMMLAB_ALL_VECTORS(ulonglong, unsigned long long)
GEMMLAB_ALL_VECTORS(float, float)
GEMMLAB_ALL_VECTORS(double, double)

using double4_16a = double4;
inline double4 make_double4_16a(double x, double y, double z, double w) { return {x, y, z, w}; }
