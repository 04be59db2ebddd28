// For any processor: 16-byte vectors, which the compiler maps to whatever there is.
#include "make_kernels.h"

namespace gemmlab {

constinit const InstructionSet kGeneric =
    make_instruction_set<Registers{.bytes = 16, .mv = 2, .widest = {4, 4}}>("generic");

}  // namespace gemmlab
