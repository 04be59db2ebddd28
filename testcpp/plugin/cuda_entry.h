// Calls a CUDA rung's gemm(), on a card or in the simulator.
#pragma once

#include <gemmlab/kernel.h>

#include "call.h"

// Those that the kernel does not define are null.
// NOLINTBEGIN(readability-redundant-declaration)
[[gnu::weak]] void gemm(double, Matrix<const double>, Matrix<const double>, double, Matrix<double>);
[[gnu::weak]] void gemm(float, Matrix<const float>, Matrix<const float>, float, Matrix<float>);
[[gnu::weak]] gemmlab::Method kernel_method();
// NOLINTEND(readability-redundant-declaration)

namespace lab {

template <class Real>
using GemmOf = void (*)(Real, Matrix<const Real>, Matrix<const Real>, Real, Matrix<Real>);

// Outside any template, where clang 14 would forget that they are weak.
inline const GemmOf<double> kGemmOnDoubles = gemm;
inline const GemmOf<float> kGemmOnFloats = gemm;

inline void describe_entry_points(Outcome& outcome) {
  if (kernel_method) outcome.method = kernel_method();
  outcome.only_single = kGemmOnFloats && !kGemmOnDoubles;
}

template <class Real>
void launch_each_product(GemmOf<Real> product, const Call& call) {
  for (Index index = 0; index < call.batch; ++index) {
    product(Real(call.alpha[0]), call.a.matrix<const Real>(index), call.b.matrix<const Real>(index),
            Real(call.beta[0]), call.c.matrix<Real>(index));
  }
}

inline void launch_gemm(const Call& call) {
  const bool in_double = kGemmOnDoubles, in_single = kGemmOnFloats;
  if (!in_double && !in_single) {
    throw Stop(Outcome::kNoEntry,
               "it does not define this, on doubles or on floats:\n"
               "  void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, "
               "Matrix<double> C)");
  }
  if (call.batch > 10'000)
    throw Stop(Outcome::kUnsupported, "it would need a launch for each product of a huge batch");
  if (call.precision == Precision::kDouble && in_double) return launch_each_product(kGemmOnDoubles, call);
  if (call.precision == Precision::kSingle && in_single) return launch_each_product(kGemmOnFloats, call);
  throw Stop(Outcome::kUnsupported, precisions_taken(in_double, in_single));
}

}  // namespace lab
