// AVX-512: 32 registers of 64 bytes.
#include "make_kernels.h"

namespace gemmlab {

constinit const InstructionSet kAvx512 =
    make_instruction_set<Registers{.bytes = 64, .mv = 3, .widest = {12, 8, 8, 6}}>("avx512");

}  // namespace gemmlab
