// Turns the harness's call into the library's arguments, for the rungs that call the library.
#pragma once

#include <gemmlab/cuda.h>

#include "wrapper/wrapper.h"

namespace lab {

// Calls `use(alpha, A, B, beta, C)` with the types of the call's precision.
template <class Use>
void with_library_arguments(const Call& call, const Use& use) {
  const auto as = [&]<class T>(T) {
    using Scalar = gemmlab::cuda::Scalar<T>;
    using Input = gemmlab::cuda::Operand<T>;
    use(scalar<Scalar>(call.alpha), Input(call.a.matrix<const T>(), call.a.batch_stride, call.transa == 'c'),
        Input(call.b.matrix<const T>(), call.b.batch_stride, call.transb == 'c'), scalar<Scalar>(call.beta),
        call.c.matrix<T>());
  };
  switch (call.precision) {
    case Precision::kHalf: return as(__half());
    case Precision::kSingle: return as(float());
    case Precision::kDouble: return as(double());
    case Precision::kComplex: return as(std::complex<float>());
    case Precision::kDoubleComplex: return as(std::complex<double>());
  }
}

}  // namespace lab
