// Vectors of any width, on top of the compiler's vector extensions. The few intrinsics are all here.
//
// The headers that include this one are compiled once for each instruction set, with that set's
// flags. So they keep their code in an anonymous namespace and call no inline function from outside it: the
// linker keeps one copy of such a function, and might keep the one that an older processor cannot run.
#pragma once

#include <utility>

#include "lib/cpu/base/element.h"

#if defined(__AVX__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define GEMMLAB_INLINE [[gnu::always_inline]] inline
#define GEMMLAB_LAMBDA __attribute__((always_inline))
#define GEMMLAB_UNROLL _Pragma("GCC unroll 16")

namespace gemmlab {
namespace {

template <class Lane, int Bytes>
struct VectorType {
  using Type [[gnu::vector_size(Bytes)]] = Lane;
};

// A complex element takes two lanes.
template <class T, int Bytes>
using Vector = typename VectorType<Real<T>, Bytes>::Type;

template <class V>
using Lanes = std::make_integer_sequence<int, sizeof(V) / sizeof(V{}[0])>;

template <class V>
GEMMLAB_INLINE V load(const void* from) {
  V v;
  __builtin_memcpy(&v, from, sizeof v);
  return v;
}

template <class V>
GEMMLAB_INLINE void store(void* to, V v) {
  __builtin_memcpy(to, &v, sizeof v);
}

template <class V, class Lane>
GEMMLAB_INLINE V broadcast(Lane x) {
  return x - V{};
}

// a b + c, rounded once where the processor can.
template <class V>
GEMMLAB_INLINE V multiply_add(V a, V b, V c) {
  [[maybe_unused]] constexpr bool kDouble = sizeof(a[0]) == 8;
#if defined(__AVX__) && defined(__FMA__)
  if constexpr (sizeof(V) == 64 && kDouble) return _mm512_fmadd_pd(a, b, c);
  if constexpr (sizeof(V) == 64 && !kDouble) return _mm512_fmadd_ps(a, b, c);
  if constexpr (sizeof(V) == 32 && kDouble) return _mm256_fmadd_pd(a, b, c);
  if constexpr (sizeof(V) == 32 && !kDouble) return _mm256_fmadd_ps(a, b, c);
  if constexpr (sizeof(V) == 16 && kDouble) return _mm_fmadd_pd(a, b, c);
  if constexpr (sizeof(V) == 16 && !kDouble) return _mm_fmadd_ps(a, b, c);
#elif defined(__aarch64__)
  if constexpr (kDouble) return vfmaq_f64(c, a, b);
  if constexpr (!kDouble) return vfmaq_f32(c, a, b);
#else
  return a * b + c;
#endif
}

// Lane i of the result is lane Picks[i] of a and b laid end to end.
template <int... Picks, class V>
GEMMLAB_INLINE V shuffle(V a, V b) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, Picks...);
#else
  return __builtin_shuffle(a, b, decltype(a < b){Picks...});
#endif
}

// Swaps each run of Distance lanes with its neighbour.
template <int Distance, class V>
GEMMLAB_INLINE V swapped(V v) {
  return [&]<int... Lane>(std::integer_sequence<int, Lane...>) GEMMLAB_LAMBDA {
    return shuffle<(Lane ^ Distance)...>(v, v);
  }
  (Lanes<V>());
}

template <class V, class Lane>
GEMMLAB_INLINE V alternating(Lane even, Lane odd) {
  return [&]<int... I>(std::integer_sequence<int, I...>) GEMMLAB_LAMBDA {
    return shuffle<(I % 2 * int{sizeof...(I)} + I)...>(broadcast<V>(even), broadcast<V>(odd));
  }
  (Lanes<V>());
}

// Negates the lanes for which `zeros` holds -0.
template <class V>
GEMMLAB_INLINE V flip_signs(V v, V zeros) {
  using Bits = decltype(v < zeros);
  return reinterpret_cast<V>(reinterpret_cast<Bits>(v) ^ reinterpret_cast<Bits>(zeros));
}

// Clears the first `count` lanes.
template <class V>
GEMMLAB_INLINE V without_first(V v, int count) {
  using Bits = decltype(v < v);
  const Bits numbers = []<int... Lane>(std::integer_sequence<int, Lane...>) GEMMLAB_LAMBDA {
    return Bits{Lane...};
  }
  (Lanes<V>());
  return reinterpret_cast<V>(reinterpret_cast<Bits>(v) & (numbers >= count));
}

// Whether a load can leave lanes out at no cost. Only AVX-512 promises never to fault on those lanes.
template <class V>
constexpr bool kHasMasks = sizeof(V) == 64;

// The first `count` lanes. The others are not read, and hold zeros.
template <class V, class Lane>
GEMMLAB_INLINE V load_first_lanes(const Lane* from, int count) {
#ifdef __AVX512F__
  if constexpr (kHasMasks<V> && sizeof(Lane) == 8) return _mm512_maskz_loadu_pd((1U << count) - 1, from);
  if constexpr (kHasMasks<V> && sizeof(Lane) == 4) return _mm512_maskz_loadu_ps((1U << count) - 1, from);
#endif
  Lane lanes[sizeof(V) / sizeof(Lane)] = {};
  __builtin_memcpy(lanes, from, count * sizeof(Lane));
  return load<V>(lanes);
}

// A vector put together from pieces of PieceBytes, which lie at address(First), address(First + 1) and so on.
template <class V, int PieceBytes, int First = 0, class Address>
GEMMLAB_INLINE V gather(const Address& address) {
  if constexpr (sizeof(V) == PieceBytes) {
    return load<V>(address(First));
  } else if constexpr (sizeof(V) == 16 && PieceBytes == 8) {
    return reinterpret_cast<V>(
        Vector<double, 16>{load<double>(address(First)), load<double>(address(First + 1))});
  } else if constexpr (sizeof(V) == 16) {
    return V{load<float>(address(First)), load<float>(address(First + 1)), load<float>(address(First + 2)),
             load<float>(address(First + 3))};
  } else {
#ifdef __AVX__
    constexpr int kHalf = sizeof(V) / 2;
    using Half = Vector<std::remove_reference_t<decltype(V{}[0])>, kHalf>;
    using Bits = Vector<double, kHalf>;
    const Bits lower = reinterpret_cast<Bits>(gather<Half, PieceBytes, First>(address));
    const Bits upper = reinterpret_cast<Bits>(gather<Half, PieceBytes, First + kHalf / PieceBytes>(address));
    if constexpr (kHalf == 16)
      return reinterpret_cast<V>(_mm256_insertf128_pd(_mm256_castpd128_pd256(lower), upper, 1));
    if constexpr (kHalf == 32)
      return reinterpret_cast<V>(_mm512_maskz_insertf64x4(0xff, _mm512_castpd256_pd512(lower), upper, 1));
#endif
  }
}

// Stores the vector's first HalfBytes at one address, and the next at another.
template <int HalfBytes, class V>
GEMMLAB_INLINE void store_halves(void* lower, void* upper, V v) {
  const auto lanes =
      reinterpret_cast<Vector<std::conditional_t<HalfBytes == 4, float, double>, sizeof(V)>>(v);
  if constexpr (HalfBytes <= 8) store(lower, lanes[0]), store(upper, lanes[1]);
#ifdef __AVX__
  if constexpr (HalfBytes == 16)
    store(lower, _mm256_castpd256_pd128(lanes)), store(upper, _mm256_extractf128_pd(lanes, 1));
  if constexpr (HalfBytes == 32)
    store(lower, _mm512_maskz_extractf64x4_pd(0xf, lanes, 0)),
        store(upper, _mm512_maskz_extractf64x4_pd(0xf, lanes, 1));
#endif
}

// Hides where a value came from. Otherwise the compiler works out every address in advance, and runs out of
// registers.
template <class Value>
GEMMLAB_INLINE Value opaque(Value value) {
  asm volatile("" : "+r"(value));
  return value;
}

// Makes the vector be in a register at this point. Otherwise the compiler may load it again for each use.
template <class V>
GEMMLAB_INLINE V in_register(V v) {
#ifdef __AVX__
  asm volatile("" : "+v"(v));
#endif
  return v;
}

// Transposes 2 x 2 blocks whose entries are runs of lanes. With Run = 1, [a b c d] and [e f g h] become
// [a e c g] and [b f d h].
template <int Run, class V>
GEMMLAB_INLINE void trade_runs(V& upper, V& lower) {
  [&]<int... Lane>(std::integer_sequence<int, Lane...>) GEMMLAB_LAMBDA {
    constexpr int kLanes = sizeof...(Lane);
    const V firsts = shuffle<(Lane & Run ? kLanes + Lane - Run : Lane)...>(upper, lower);
    lower = shuffle<(Lane & Run ? kLanes + Lane : Lane + Run)...>(upper, lower);
    upper = firsts;
  }
  (Lanes<V>());
}

// Transposes every square of Size x Size elements in Size vectors: swap the off-diagonal halves of every
// 2 x 2 block, then of every 4 x 4 block, and so on. An element is Components lanes.
template <int Size, int Components, int Half = 1, class V>
GEMMLAB_INLINE void transpose_squares(V* vectors) {
  if constexpr (Half < Size) {
    GEMMLAB_UNROLL
    for (int i = 0; i < Size; ++i) {
      if (!(i & Half)) trade_runs<Half * Components>(vectors[i], vectors[i + Half]);
    }
    transpose_squares<Size, Components, 2 * Half>(vectors);
  }
}

// Adds up the lanes of each of Count vectors. The totals end up in order, in the first few.
template <int Count, int Run = 1, class V>
GEMMLAB_INLINE void add_up_lanes(V* vectors) {
  if constexpr (Run < Lanes<V>::size()) {
    GEMMLAB_UNROLL
    for (int i = 0; i < Count; i += 2) {
      V upper = vectors[i], lower = vectors[i + 1 < Count ? i + 1 : i];
      trade_runs<Run>(upper, lower);
      vectors[i / 2] = upper + lower;
    }
    add_up_lanes<(Count + 1) / 2, 2 * Run>(vectors);
  }
}

}  // namespace
}  // namespace gemmlab
