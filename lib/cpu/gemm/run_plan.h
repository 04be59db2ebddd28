// Follows a plan's path, on one thread.
#pragma once

#include "five_loops.h"
#include "plan.h"
#include "sweep.h"

namespace gemmlab {

// `product` is the one that was planned, or a share or chunk of it. `buffer` has the plan's size.
template <class T>
void run_plan(const Product<T>& product, const Plan& plan, const InstructionSet& set, Scalar<T>* buffer) {
  if constexpr (kConverted<T>) {
    five_loops_on_buffered_c(product, plan, set, buffer);  // no other path converts
  } else {
    switch (plan.path) {
      case Path::kFiveLoops: return five_loops(product, plan, set, buffer);
      case Path::kBufferedC: return five_loops_on_buffered_c(product, plan, set, buffer);
      case Path::kSweepAcross: return sweep_across(product, plan, set.kernels<T>());
      case Path::kSweepDown: return sweep_down(product, plan, set.kernels<T>(), buffer);
    }
  }
}

}  // namespace gemmlab
