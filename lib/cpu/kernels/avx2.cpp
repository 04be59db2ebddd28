// AVX2 with FMA: 16 registers of 32 bytes.
#include "make_kernels.h"

namespace gemmlab {

constinit const InstructionSet kAvx2 =
    make_instruction_set<Registers{.bytes = 32, .mv = 2, .widest = {12, 6, 4}}>("avx2");

}  // namespace gemmlab
