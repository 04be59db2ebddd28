// The block sizes that a tuning file may set in place of those from the caches. See docs/tuner.md.
#pragma once

#include <gemmlab/operand.h>
#include <gemmlab/tuning.h>

#include "cost_model.h"
#include "lib/cpu/base/machine.h"
#include "lib/cpu/kernels/dispatch.h"
#include "plan.h"
#include "small.h"

namespace gemmlab {

// What ./tune_gemm may vary in a precision. NC is the width of a packed block of B, so it has choices only
// where B may be packed.
tuning::Space tuning_space(char precision, const TileShape& tile, bool may_pack_b = true);

// Whether any two choices of the parameters would give this shape different blocks.
bool blocks_can_vary(const Shape& shape, const TileShape& tile, const tuning::Space& space, int threads);

// What a search on this product may vary: nothing, if its path ignores the tuned blocks.
template <class T>
tuning::Space tuning_space(const Product<T>& request, int threads) {
  const TileShape& tile = chosen_instruction_set().kernels<T>().shape;
  const Product<T> product = request.C.row_stride == 1 ? request : request.transposed();
  // A B with contiguous columns is packed only to convert it.
  tuning::Space space = tuning_space(precision_of<T>(), tile, product.B.row_stride != 1 || kConverted<T>);

  const Shape shape = shape_of(product, tile);
  bool is_small = false;
  if constexpr (!kConverted<T>)
    is_small = suits_small_path(product, tile) ||
               cost_model::needs_no_blocks(shape, cheapest_way(shape, tile), tile, machine_caches());
  const Shape planned = cost_model::transposing_pays(shape, tile) ? shape.transposed() : shape;
  if (is_small || !blocks_can_vary(planned, tile, space, threads)) space.parameters.clear();
  return space;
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
