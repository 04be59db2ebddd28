// The block sizes that a tuning file may set in place of those from the caches. See docs/tuner.md.
#pragma once

#include <gemmlab/operand.h>
#include <gemmlab/tuning.h>

#include "plan.h"

namespace gemmlab {

// Nothing if this processor has not been tuned.
std::optional<Rooms> tuned_rooms(char precision, const TileShape& tile) noexcept;

tuning::Space tuning_space(char precision, const TileShape& tile);

// NC is the width of a packed block of B, and a B that lies by columns is not packed.
template <class T>
tuning::Space tuning_space(bool b_lies_by_rows) {
  tuning::Space space = tuning_space(precision_of<T>(), chosen_instruction_set().kernels<T>().shape);
  tuning::Parameter& nc = space.parameters.back();
  if (!b_lies_by_rows && !kConverted<T>) nc.choices = {nc.standard};
  return space;
}

}  // namespace gemmlab
