// Which instruction set's kernels the library uses.
#pragma once

#include <span>

#include "lib/cpu/base/once.h"
#include "table.h"

namespace gemmlab {

// Those that this processor and operating system can run, best first.
std::span<const InstructionSet* const> usable_instruction_sets();

// The best usable one, or the one that GEMMLAB_ISA names.
const InstructionSet* choose_instruction_set();

inline const InstructionSet& chosen_instruction_set() {
  static constinit Once<const InstructionSet*> chosen;
  return *chosen.get(choose_instruction_set);
}

}  // namespace gemmlab
