// Arithmetic on single numbers, the same for every kernel and precision.
#pragma once

#include <type_traits>

#include "product.h"
#include "shapes.h"

#define GEMMLAB_DEVICE __device__ __forceinline__

namespace gemmlab::cuda {

#ifdef __CUDA_ARCH__
constexpr bool kHasFp64TensorCores = uses_fp64_tensor_cores(__CUDA_ARCH__ / 10);
#else
constexpr bool kHasFp64TensorCores = false;
#endif

template <class T>
constexpr bool kIsSummedInDouble = sizeof(typename T::Part) == 8 ||
                                   (kHasFp64TensorCores && !kIsSummedInFloat<T>);

// The type in which products of T are summed.
template <class T>
using Sum = Number<std::conditional_t<kIsSummedInDouble<T>, double, float>, T::kParts>;

// The same as &X(i, j), but 32-bit indices take half the instructions.
template <class T>
GEMMLAB_DEVICE T* address_of(Matrix<T> X, unsigned i, unsigned j) {
  using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
  const auto bytes = [](Index stride) { return static_cast<std::uint64_t>(stride) * sizeof(T); };
  return reinterpret_cast<T*>(reinterpret_cast<Byte*>(X.data) + Index(i * bytes(X.row_stride)) +
                              Index(j * bytes(X.col_stride)));
}

// These flip the sign bit, which takes one instruction and none of the floating-point unit's time.
GEMMLAB_DEVICE float negated_if(float x, bool negate) {
  return __uint_as_float(__float_as_uint(x) ^ unsigned{negate} << 31);
}
GEMMLAB_DEVICE double negated_if(double x, bool negate) {
  return __hiloint2double(__double2hiint(x) ^ unsigned{negate} << 31, __double2loint(x));
}

template <class To, class From>
GEMMLAB_DEVICE To convert(From from, bool conjugate = false) {
  using Via = std::conditional_t<sizeof(typename From::Part) == 2, float, typename From::Part>;
  To to;
#pragma unroll
  for (int p = 0; p < To::kParts; ++p) {
    const Via part = from.part[p];
    to.part[p] = static_cast<typename To::Part>(p == 1 ? negated_if(part, conjugate) : part);
  }
  return to;
}

// Loads the two parts of a double complex number apart. The tensor cores want the real parts of several
// numbers in neighbouring registers, and after one wide load they would have to be moved there.
template <class T>
GEMMLAB_DEVICE T load_by_parts(const T& from) {
  if constexpr (sizeof(T) == 16 && kHasFp64TensorCores) {
    const volatile double* parts = from.part;
    return {{parts[0], parts[1]}};
  } else {
    return from;
  }
}

template <class SumType>
GEMMLAB_DEVICE void add(SumType& sum, SumType term) {
#pragma unroll
  for (int p = 0; p < SumType::kParts; ++p) sum.part[p] += term.part[p];
}

template <class SumType>
GEMMLAB_DEVICE void add_product(SumType& sum, SumType a, SumType b) {
  sum.part[0] = fma(a.part[0], b.part[0], sum.part[0]);
  if constexpr (SumType::kParts == 2) {
    sum.part[0] = fma(-a.part[1], b.part[1], sum.part[0]);
    sum.part[1] = fma(a.part[1], b.part[0], fma(a.part[0], b.part[1], sum.part[1]));
  }
}

// results += factor xs, for Count numbers. As in the BLAS, the imaginary part of a factor of 1 is left out,
// because 0 times an infinity would be NaN.
template <int Count, class SumType>
GEMMLAB_DEVICE void add_scaled(SumType* results, Number<double, 2> factor, const SumType* xs) {
  const SumType by = convert<SumType>(factor);
#pragma unroll
  for (int e = 0; e < Count; ++e) {
#pragma unroll
    for (int p = 0; p < SumType::kParts; ++p)
      results[e].part[p] = fma(by.part[0], xs[e].part[p], results[e].part[p]);
  }
  if constexpr (SumType::kParts == 2) {
    if (by.part[0] == 1 && by.part[1] == 0) return;
#pragma unroll
    for (int e = 0; e < Count; ++e) {
      results[e].part[0] = fma(-by.part[1], xs[e].part[1], results[e].part[0]);
      results[e].part[1] = fma(by.part[1], xs[e].part[0], results[e].part[1]);
    }
  }
}

// entries = alpha sums + beta entries, for Count entries of C in registers. Taking several at once spreads
// the cost of the branch in add_scaled(). If C is not read, the entries are 0 or `with_old` is false.
template <int Count, class T, class SumType>
GEMMLAB_DEVICE void update_values(const Product<T>& product, const SumType* sums, T* entries,
                                  bool with_old = true) {
  SumType old[Count], results[Count] = {};
#pragma unroll
  for (int e = 0; e < Count; ++e) old[e] = convert<SumType>(entries[e]);
  if (with_old) add_scaled<Count>(results, product.beta, old);
  add_scaled<Count>(results, product.alpha, sums);
#pragma unroll
  for (int e = 0; e < Count; ++e) entries[e] = convert<T>(results[e]);
}

// The Count that suits update_values(). Real numbers have no branch to spread.
template <class T>
constexpr int kUpdatedTogether = T::kParts == 2 ? 4 : 1;

template <class SumType>
GEMMLAB_DEVICE SumType sum_over_warp(SumType value) {
#pragma unroll
  for (int distance = 16; distance > 0; distance /= 2) {
#pragma unroll
    for (auto& part : value.part) part += __shfl_xor_sync(~0U, part, distance);
  }
  return value;
}

}  // namespace gemmlab::cuda
