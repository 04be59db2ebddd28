// Vectors, on top of the compiler's vector extensions. An instruction set derives from Simd and replaces
// what it can do better.
//
// Every header in this folder but table.h is compiled once for each instruction set, with that set's flags.
// So they keep their code in an anonymous namespace and call no inline function from outside it: the linker
// keeps one copy of such a function, and might keep the one that an older processor cannot run.
#pragma once

#include <gemmlab/matrix.h>

#include <utility>

#define GEMMLAB_INLINE [[gnu::always_inline]] inline
#define GEMMLAB_UNROLL _Pragma("GCC unroll 16")

namespace gemmlab {
namespace {

// Lane i of the result is lane Picks[i] of a and b laid end to end.
template <int... Picks, class Vector>
GEMMLAB_INLINE Vector shuffle(Vector a, Vector b) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, Picks...);
#else
  return __builtin_shuffle(a, b, decltype(a < b){Picks...});
#endif
}

template <int Chosen, class Vector, int... Lane>
GEMMLAB_INLINE Vector with_lane(Vector v, Vector source, std::integer_sequence<int, Lane...>) {
  return shuffle<(Lane == Chosen ? int{sizeof...(Lane)} + Lane : Lane)...>(v, source);
}

template <class Element, int Bytes>
struct Simd {
  using T = Element;
  using Vector [[gnu::vector_size(Bytes)]] = T;
  static constexpr int kLanes = Bytes / sizeof(T);
  using Lanes = std::make_integer_sequence<int, kLanes>;

  GEMMLAB_INLINE static Vector broadcast(T x) { return x - Vector{}; }
  GEMMLAB_INLINE static Vector multiply_add(Vector a, Vector b, Vector c) { return a * b + c; }

  GEMMLAB_INLINE static Vector load(const T* from) {
    Vector v;
    __builtin_memcpy(&v, from, Bytes);
    return v;
  }
  GEMMLAB_INLINE static void store(T* to, Vector v) { __builtin_memcpy(to, &v, Bytes); }

  // Partial loads and stores touch only the first `count` lanes' memory: at least one, and not all.
  // The idle lanes repeat a real one. Zeros would raise a flag when they met an infinity.
  GEMMLAB_INLINE static Index first_lanes(Index count) { return count; }
  GEMMLAB_INLINE static Vector load_part(const T* from, Index count) {
    Vector v = broadcast(from[0]);
    [&]<int... Lane>(std::integer_sequence<int, Lane...>) __attribute__((always_inline)) {
      ((v = with_lane<Lane + 1>(v, broadcast(from[Lane + 1 < count ? Lane + 1 : 0]), Lanes())), ...);
    }
    (std::make_integer_sequence<int, kLanes - 2>());
    return v;
  }
  GEMMLAB_INLINE static void store_part(T* to, Vector v, Index count) {
    GEMMLAB_UNROLL
    for (int lane = 0; lane < kLanes - 1; ++lane) to[lane < count ? lane : 0] = v[lane];
  }
};

template <int Distance = 1, class Vector, int... Lane>
GEMMLAB_INLINE auto sum_of_lanes(Vector v, std::integer_sequence<int, Lane...> lanes) {
  if constexpr (Distance < sizeof...(Lane)) {
    return sum_of_lanes<2 * Distance>(v + shuffle<(Lane ^ Distance)...>(v, v), lanes);
  } else {
    return v[0];
  }
}

// Transposes a square of vectors: swap the off-diagonal halves of every 2 x 2 block, then 4 x 4, and so on.
template <int Half = 1, class Vector, int... Lane>
GEMMLAB_INLINE void transpose(Vector* square, std::integer_sequence<int, Lane...> lanes) {
  constexpr int kSize = sizeof...(Lane);
  if constexpr (Half < kSize) {
    GEMMLAB_UNROLL
    for (int i = 0; i < kSize; ++i) {
      if (i & Half) continue;
      const Vector upper = square[i], lower = square[i + Half];
      square[i] = shuffle<(Lane & Half ? kSize + Lane - Half : Lane)...>(upper, lower);
      square[i + Half] = shuffle<(Lane & Half ? kSize + Lane : Lane + Half)...>(upper, lower);
    }
    transpose<2 * Half>(square, lanes);
  }
}

}  // namespace
}  // namespace gemmlab
