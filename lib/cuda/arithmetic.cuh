// Arithmetic on single numbers, the same for every kernel and precision.
#pragma once

#include <type_traits>

#include "product.h"

#define GEMMLAB_DEVICE __device__ __forceinline__

namespace gemmlab::cuda {

// Data-centre cards have FP64 tensor cores at least as fast as their FP32 units, so those serve every
// precision.
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
constexpr bool kFastDoubles = true;
#else
constexpr bool kFastDoubles = false;
#endif

// What products of T are summed in.
template <class T>
using Sum =
    Number<std::conditional_t<kFastDoubles || sizeof(typename T::Part) == 8, double, float>, T::kParts>;

// &X(i, j) for small i and j, in half the instructions.
template <class T>
GEMMLAB_DEVICE T* near(Matrix<T> X, unsigned i, unsigned j) {
  using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
  const auto bytes = [](Index stride) { return static_cast<std::uint64_t>(stride) * sizeof(T); };
  return reinterpret_cast<T*>(reinterpret_cast<Byte*>(X.data) + Index(i * bytes(X.row_stride)) +
                              Index(j * bytes(X.col_stride)));
}

// By the sign bit, which takes one instruction and none of the floating-point unit's time.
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

// The tensor cores want real parts in neighbouring registers. One wide load would need moves to put them
// there.
template <class T>
GEMMLAB_DEVICE T load_by_parts(const T& from) {
  if constexpr (sizeof(T) == 16 && kFastDoubles) {
    const volatile double* parts = from.part;
    return {{parts[0], parts[1]}};
  } else {
    return from;
  }
}

template <class N>
GEMMLAB_DEVICE void add(N& sum, N term) {
#pragma unroll
  for (int p = 0; p < N::kParts; ++p) sum.part[p] += term.part[p];
}

template <class N>
GEMMLAB_DEVICE void add_product(N& sum, N a, N b) {
  sum.part[0] = fma(a.part[0], b.part[0], sum.part[0]);
  if constexpr (N::kParts == 2) {
    sum.part[0] = fma(-a.part[1], b.part[1], sum.part[0]);
    sum.part[1] = fma(a.part[1], b.part[0], fma(a.part[0], b.part[1], sum.part[1]));
  }
}

// sum += scalar x, for alpha or beta. As in the BLAS, a complex 1 is not multiplied by: its 0 times an
// infinity would be NaN.
template <class N>
GEMMLAB_DEVICE void add_scaled(N& sum, N scalar, N x) {
  if constexpr (N::kParts == 2) {
    if (scalar.part[0] == 1 && scalar.part[1] == 0) return add(sum, x);
  }
  add_product(sum, scalar, x);
}

// The new value of an entry of C. `old` is zero if C is not to be read.
template <class T, class N>
GEMMLAB_DEVICE T updated(const Product<T>& product, N sum, T old, bool with_old = true) {
  N result{};
  if (with_old) add_scaled(result, convert<N>(product.beta), convert<N>(old));
  add_scaled(result, convert<N>(product.alpha), sum);
  return convert<T>(result);
}

template <class T, class N>
GEMMLAB_DEVICE void update(const Product<T>& product, N sum, T& entry) {
  entry = updated(product, sum, product.reads_c() ? entry : T{});
}

template <class N>
GEMMLAB_DEVICE N sum_over_warp(N value) {
#pragma unroll
  for (int distance = 16; distance > 0; distance /= 2) {
#pragma unroll
    for (auto& part : value.part) part += __shfl_xor_sync(~0U, part, distance);
  }
  return value;
}

}  // namespace gemmlab::cuda
