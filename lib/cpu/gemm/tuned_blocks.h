// The block sizes that a tuning file may set in place of those from the caches. See docs/tuner.md.
#pragma once

#include <gemmlab/operand.h>
#include <gemmlab/tuning.h>

#include "lib/cpu/kernels/dispatch.h"
#include "plan.h"

namespace gemmlab {

// What ./tune_gemm may vary in a precision. NC is the width of a packed block of B, so it has choices only
// where B may be packed.
tuning::Space tuning_space(char precision, const TileShape& tile, bool may_pack_b = true);

// A B with contiguous columns is packed only to convert it.
template <class T>
tuning::Space tuning_space(bool b_has_contiguous_rows) {
  const TileShape& tile = chosen_instruction_set().kernels<T>().shape;
  return tuning_space(precision_of<T>(), tile, b_has_contiguous_rows || kConverted<T>);
}

// Nothing if this processor has not been tuned.
std::optional<CacheBudgets> read_tuned_budgets(char precision, const TileShape& tile) noexcept;

// The file is read once.
template <class T>
const std::optional<CacheBudgets>& tuned_budgets() {
  static constinit Once<std::optional<CacheBudgets>> budgets;
  return budgets.get(
      [] { return read_tuned_budgets(precision_of<T>(), chosen_instruction_set().kernels<T>().shape); });
}

}  // namespace gemmlab
