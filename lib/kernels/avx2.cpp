// AVX2 with FMA: 16 registers of 32 bytes.
#include <immintrin.h>

#include "make_kernels.h"

namespace gemmlab {
namespace {

struct Doubles : Simd<double, 32> {
  GEMMLAB_INLINE static Vector multiply_add(Vector a, Vector b, Vector c) { return _mm256_fmadd_pd(a, b, c); }
  GEMMLAB_INLINE static __m256i first_lanes(Index count) { return __m256i{0, 1, 2, 3} < count; }
  GEMMLAB_INLINE static Vector load_part(const T* from, __m256i lanes) {
    return _mm256_or_pd(_mm256_maskload_pd(from, lanes), _mm256_castsi256_pd(~lanes));  // all ones is a NaN
  }
  GEMMLAB_INLINE static void store_part(T* to, Vector v, __m256i lanes) { _mm256_maskstore_pd(to, lanes, v); }
};

}  // namespace

constinit const InstructionSet kAvx2{"avx2", make_kernels<Doubles, 2, 6>()};

}  // namespace gemmlab
