// AVX2 with FMA: 16 registers of 32 bytes.
// Its masked moves go unused: AMD allows them to fault on idle lanes, and runs the stores slowly.
#include <immintrin.h>

#include "make_kernels.h"

namespace gemmlab {
namespace {

struct Doubles : Simd<double, 32> {
  GEMMLAB_INLINE static Vector multiply_add(Vector a, Vector b, Vector c) { return _mm256_fmadd_pd(a, b, c); }
};

}  // namespace

constinit const InstructionSet kAvx2{"avx2", make_kernels<Doubles, 2, 6>()};

}  // namespace gemmlab
