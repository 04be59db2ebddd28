// Turns the harness's call into the library's arguments, for the rungs that call the library.
#pragma once

#include <gemmlab/operand.h>

#include <complex>

#include "call.h"

namespace lab {

// Calls `use(alpha, A, B, beta, C)` with the types of the call's precision. Half may be void.
template <class Half, class Use>
void with_library_arguments(const Call& call, const Use& use) {
  const auto as = [&]<class T>(T) {
    using Scalar = gemmlab::Scalar<T>;
    using Input = gemmlab::Operand<T>;
    use(scalar<Scalar>(call.alpha), Input(call.a.matrix<const T>(), call.a.batch_stride, call.transa == 'c'),
        Input(call.b.matrix<const T>(), call.b.batch_stride, call.transb == 'c'), scalar<Scalar>(call.beta),
        call.c.matrix<T>());
  };
  switch (call.precision) {
    case Precision::kHalf:
      if constexpr (!std::is_void_v<Half>) return as(Half());
      throw Stop(Outcome::kUnsupported, "this compiler has no type for half precision");
    case Precision::kSingle: return as(0.0f);
    case Precision::kDouble: return as(0.0);
    case Precision::kComplex: return as(std::complex<float>());
    case Precision::kDoubleComplex: return as(std::complex<double>());
  }
}

}  // namespace lab
