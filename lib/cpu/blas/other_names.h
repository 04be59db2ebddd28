// Defines the entry points again under the names that pip's numpy and scipy call. Those bring a BLAS of
// their own, which is renamed so that it cannot clash with the system's. Most also have 64-bit integers.
//
// A file sets ENTRY_POINTS to its definitions, and then includes this.

#include <cstdint>

#pragma GCC visibility push(default)
extern "C" {

// scipy: scipy_dgemm_ and scipy_cblas_dgemm.
#undef GEMMLAB_NAME
#define GEMMLAB_NAME(name) scipy_##name
ENTRY_POINTS

// numpy 2: scipy_dgemm_64_ and scipy_cblas_dgemm64_.
#undef GEMMLAB_NAME
#undef GEMMLAB_INT
#define GEMMLAB_NAME(name) scipy_##name##64_
#define GEMMLAB_INT std::int64_t
ENTRY_POINTS

// numpy 1: dgemm_64_ and cblas_dgemm64_.
#undef GEMMLAB_NAME
#define GEMMLAB_NAME(name) name##64_
ENTRY_POINTS
}
#pragma GCC visibility pop
