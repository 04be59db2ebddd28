// AVX-512: 32 registers of 64 bytes, and masks.
#include <immintrin.h>

#include "make_kernels.h"

namespace gemmlab {
namespace {

struct Doubles : Simd<double, 64> {
  GEMMLAB_INLINE static Vector multiply_add(Vector a, Vector b, Vector c) { return _mm512_fmadd_pd(a, b, c); }
  GEMMLAB_INLINE static __mmask8 first_lanes(Index count) { return (1U << count) - 1; }
  GEMMLAB_INLINE static Vector load_part(const T* from, __mmask8 lanes) {
    return _mm512_mask_loadu_pd(broadcast(__builtin_nan("")), lanes,
                                from);  // a quiet NaN raises no flag either
  }
  GEMMLAB_INLINE static void store_part(T* to, Vector v, __mmask8 lanes) {
    _mm512_mask_storeu_pd(to, lanes, v);
  }
};

}  // namespace

constinit const InstructionSet kAvx512{"avx512", make_kernels<Doubles, 3, 8>()};

}  // namespace gemmlab
