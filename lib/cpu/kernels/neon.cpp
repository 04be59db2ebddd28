// NEON, which every 64-bit Arm processor has: 32 registers of 16 bytes.
#include "make_kernels.h"

namespace gemmlab {

constinit const InstructionSet kNeon =
    make_instruction_set<Registers{.bytes = 16, .mv = 4, .widest = {8, 8, 6, 5}}>("neon");

}  // namespace gemmlab
