// Whether a kernel packs or copies an operand. The tutor must not blame a buffer that does not exist.
#pragma once

#include "probe.h"

namespace lab {

// False where it cannot be told, as on a system other than Linux.
bool copies(Which operand, const Problem& problem, Probe& probe);

}  // namespace lab
