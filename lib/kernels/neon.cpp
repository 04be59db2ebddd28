// NEON, which every 64-bit Arm processor has: 32 registers of 16 bytes.
#include <arm_neon.h>

#include "make_kernels.h"

namespace gemmlab {
namespace {

struct Doubles : Simd<double, 16> {
  GEMMLAB_INLINE static Vector multiply_add(Vector a, Vector b, Vector c) { return vfmaq_f64(c, a, b); }
};

}  // namespace

constinit const InstructionSet kNeon{"neon", make_kernels<Doubles, 4, 5>()};

}  // namespace gemmlab
