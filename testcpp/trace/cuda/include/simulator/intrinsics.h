// The functions that device code has without including anything.
#pragma once

#include <math.h>

#include <type_traits>

#include "launch.h"

// To each thread these are constants. The runtime changes them between two threads' turns.
extern const simulator::Coordinates gemmlab_coordinates __asm__("gemmlab_coordinates")
    __attribute__((visibility("hidden")));
static constexpr const uint3 &threadIdx = gemmlab_coordinates.thread, &blockIdx = gemmlab_coordinates.block,
                             &blockDim = gemmlab_coordinates.block_size,
                             &gridDim = gemmlab_coordinates.grid_size;
constexpr int warpSize = simulator::kLanes;

namespace simulator {

inline unsigned thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
inline unsigned block_threads() { return blockDim.x * blockDim.y * blockDim.z; }
inline int lane() { return thread_rank() % kLanes; }

// `source` counts within the lane's own group of `width`. A lane keeps its value if that is outside it.
template <class T>
T shuffle_within(unsigned mask, T value, int source, int width) {
  const int from = source >= 0 && source < width ? lane() / width * width + source : lane();
  return from_bits<T>(shuffle(mask, bits_of(value), from));
}

template <class T, class Change>
T atomic(T* address, Change change,
         Atomic kind = std::is_integral_v<T> ? Atomic::kInteger : Atomic::kFloating) {
  const auto on_bits = [](std::uint64_t old, const void* operands) {
    return bits_of<T>((*static_cast<const Change*>(operands))(from_bits<T>(old)));
  };
  return from_bits<T>(update_atomically(address, sizeof(T), kind, on_bits, &change));
}

}  // namespace simulator

// ---- Barriers ----

#define __syncthreads() void(::simulator::sync_block(__COUNTER__))
#define __syncthreads_count(vote) ::simulator::sync_block(__COUNTER__, vote)
#define __syncthreads_or(vote) int(::simulator::sync_block(__COUNTER__, vote) > 0)
#define __syncthreads_and(vote) int(::simulator::sync_block(__COUNTER__, !(vote)) == 0)

inline void __syncwarp(unsigned mask = simulator::kAllLanes) { simulator::sync_warp(mask); }
inline void __threadfence() { simulator::fence(); }
inline void __threadfence_block() { simulator::fence(); }
inline void __threadfence_system() { simulator::fence(); }
inline void __nanosleep(unsigned) {}
inline void __trap() { simulator::trap(); }

// ---- Shuffles and votes ----

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  return simulator::shuffle_within(mask, value, source & (width - 1), width);
}
template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned distance, int width = warpSize) {
  return simulator::shuffle_within(mask, value, simulator::lane() % width - int(distance), width);
}
template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned distance, int width = warpSize) {
  return simulator::shuffle_within(mask, value, simulator::lane() % width + int(distance), width);
}
// A lane may read from an earlier group, but not from a later one.
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int flips, int width = warpSize) {
  const int lane = simulator::lane(), source = lane ^ flips;
  return simulator::shuffle_within(mask, value, source / width > lane / width ? lane : source, warpSize);
}

inline unsigned __activemask() { return simulator::active_lanes(); }
inline unsigned __ballot_sync(unsigned mask, int vote) { return simulator::ballot(mask, vote); }
inline int __any_sync(unsigned mask, int vote) { return simulator::ballot(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return simulator::ballot(mask, !vote) == 0; }

template <class T>
T __reduce_add_sync(unsigned mask, T value) {
  const unsigned present = simulator::ballot(mask, true);
  T sum = 0;
  for (int lane = 0; lane < warpSize; ++lane) sum += present >> lane & 1 ? __shfl_sync(mask, value, lane) : 0;
  return sum;
}

// ---- Atomics ----

#define GEMMLAB_ATOMIC(name, result)                                       \
  template <class T>                                                       \
  T name(T* address, std::type_identity_t<T> value) {                      \
    return simulator::atomic(address, [=](T old) -> T { return result; }); \
  }                                                                        \
  template <class T>                                                       \
  T name##_block(T* address, std::type_identity_t<T> value) {              \
    return name(address, value);                                           \
  }
GEMMLAB_ATOMIC(atomicAdd, old + value)
GEMMLAB_ATOMIC(atomicSub, old - value)
GEMMLAB_ATOMIC(atomicExch, value)
GEMMLAB_ATOMIC(atomicMin, value < old ? value : old)
GEMMLAB_ATOMIC(atomicMax, value > old ? value : old)
GEMMLAB_ATOMIC(atomicAnd, (old & value))
GEMMLAB_ATOMIC(atomicOr, (old | value))
GEMMLAB_ATOMIC(atomicXor, (old ^ value))
GEMMLAB_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
GEMMLAB_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)

template <class T>
T atomicCAS(T* address, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
  return simulator::atomic(
      address, [=](T old) { return old == expected ? value : old; }, simulator::Atomic::kCompareAndSwap);
}

// ---- Loads and stores with hints for the caches, which are not simulated ----

#define GEMMLAB_LOAD(name)   \
  template <class T>         \
  T name(const T* address) { \
    return *address;         \
  }
#define GEMMLAB_STORE(name)                              \
  template <class T>                                     \
  void name(T* address, std::type_identity_t<T> value) { \
    *address = value;                                    \
  }
GEMMLAB_LOAD(__ldg)
GEMMLAB_LOAD(__ldca)
GEMMLAB_LOAD(__ldcg)
GEMMLAB_LOAD(__ldcs)
GEMMLAB_LOAD(__ldcv)
GEMMLAB_LOAD(__ldlu)
GEMMLAB_STORE(__stcg)
GEMMLAB_STORE(__stcs)
GEMMLAB_STORE(__stwb)
GEMMLAB_STORE(__stwt)

inline std::size_t __cvta_generic_to_shared(const void* pointer) {
  return simulator::to_shared_address(pointer);
}
inline void* __cvta_shared_to_generic(std::size_t address) { return simulator::from_shared_address(address); }

// ---- Arithmetic ----

template <class X, class Y>
requires std::is_arithmetic_v<decltype(X() + Y())>
constexpr auto min(X x, Y y) -> decltype(x + y) { return y < x ? y : x; }
template <class X, class Y>
requires std::is_arithmetic_v<decltype(X() + Y())>
constexpr auto max(X x, Y y) -> decltype(x + y) { return x < y ? y : x; }

inline double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
inline double __dadd_rn(double x, double y) { return x + y; }
inline double __dsub_rn(double x, double y) { return x - y; }
inline double __dmul_rn(double x, double y) { return x * y; }
inline float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
inline float __fadd_rn(float x, float y) { return x + y; }
inline float __fsub_rn(float x, float y) { return x - y; }
inline float __fmul_rn(float x, float y) { return x * y; }
inline float __fdividef(float x, float y) { return x / y; }
inline float __double2float_rn(double x) { return float(x); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline unsigned __umulhi(unsigned x, unsigned y) { return std::uint64_t{x} * y >> 32; }

inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return int(__double_as_longlong(x)); }
inline double __hiloint2double(int high, int low) {
  return __longlong_as_double(std::uint64_t(high) << 32 | unsigned(low));
}
