// What differs between the precisions.
#pragma once

#include <gemmlab/gemm.h>

namespace gemmlab {

template <class T>
struct RealPart {
  using Type = T;
};
template <class Part>
struct RealPart<std::complex<Part>> {
  using Type = Part;
};
template <class T>
using Real = typename RealPart<T>::Type;

// The real numbers in one element.
template <class T>
constexpr int kParts = std::is_same_v<T, Real<T>> ? 1 : 2;

template <class T>
T conjugated_if(T x, bool conjugate) {
  if constexpr (kParts<T> == 2) return conjugate ? std::conj(x) : x;
  return x;
}

// Whether T is only stored, and must be converted to Scalar<T> for arithmetic.
template <class T>
constexpr bool kConverted = !std::is_same_v<T, Scalar<T>>;

}  // namespace gemmlab

#define GEMMLAB_FOR_BLAS_TYPES(DO) DO(float) DO(double) DO(std::complex<float>) DO(std::complex<double>)
#ifdef GEMMLAB_HAS_HALF
#define GEMMLAB_FOR_ALL_TYPES(DO) GEMMLAB_FOR_BLAS_TYPES(DO) DO(Half)
#else
#define GEMMLAB_FOR_ALL_TYPES(DO) GEMMLAB_FOR_BLAS_TYPES(DO)
#endif
