// Fewer multiplications than 2mnk, at the price of an error bound that is only normwise.
#pragma once

#include <optional>

#include "lib/cpu/kernels/table.h"

namespace gemmlab {

struct StrassenPlan {
  int levels;  // 0, 1 or 2
  bool pairs;  // whether to use Winograd's inner product
};

// None if the ordinary way is faster.
std::optional<StrassenPlan> plan_strassen(Index m, Index n, Index k, const InstructionSet& set);

// Takes any product. What the method cannot do is left to multiply().
void multiply_by_strassen(const Product<double>& product, const StrassenPlan& plan, const InstructionSet& set,
                          int max_threads);

}  // namespace gemmlab
