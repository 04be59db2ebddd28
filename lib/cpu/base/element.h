// What differs between the precisions.
#pragma once

#include <gemmlab/gemm.h>

namespace gemmlab {

template <class T>
struct RealType {
  using Type = T;
};
template <class Component>
struct RealType<std::complex<Component>> {
  using Type = Component;
};
template <class T>
using Real = typename RealType<T>::Type;

template <class T>
constexpr bool kIsComplex = !std::is_same_v<T, Real<T>>;

// The real numbers in one element.
template <class T>
constexpr int kComponents = kIsComplex<T> ? 2 : 1;

template <class T>
T conjugated_if(T x, bool conjugate) {
  if constexpr (kIsComplex<T>) return conjugate ? std::conj(x) : x;
  return x;
}

// Whether T is only stored, and must be converted to Scalar<T> for arithmetic. That is so for Half.
template <class T>
constexpr bool kConverted = !std::is_same_v<T, Scalar<T>>;

}  // namespace gemmlab

#ifdef GEMMLAB_HAS_HALF
#define GEMMLAB_FOR_HALF(DO) DO(Half)
#else
#define GEMMLAB_FOR_HALF(DO)
#endif

#ifdef GEMMLAB_ONLY_DOUBLES  // see lib/cpu/starter_kernels.cpp
#define GEMMLAB_FOR_BLAS_TYPES(DO) DO(double)
#define GEMMLAB_FOR_ALL_TYPES(DO) DO(double)
#else
#define GEMMLAB_FOR_BLAS_TYPES(DO) DO(float) DO(double) DO(std::complex<float>) DO(std::complex<double>)
#define GEMMLAB_FOR_ALL_TYPES(DO) GEMMLAB_FOR_BLAS_TYPES(DO) GEMMLAB_FOR_HALF(DO)
#endif
