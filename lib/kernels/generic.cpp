// For any processor: 16-byte vectors, which the compiler maps to whatever there is.
#include "make_kernels.h"

namespace gemmlab {

constinit const InstructionSet kGeneric{"generic", make_kernels<Simd<double, 16>, 2, 4>()};

}  // namespace gemmlab
