// The lists of types for the library's typed tests.
#pragma once

#include <gemmlab/gemm.h>
#include <gtest/gtest.h>

namespace gemmlab::test {

// Wrapped, because GoogleTest wants each type's typeid, which libstdc++ 12 lacks for Half.
template <class... T>
using Wrapped = testing::Types<std::type_identity<T>...>;
using BlasTypes = Wrapped<float, double, std::complex<float>, std::complex<double>>;
using AllTypes = Wrapped<
#ifdef GEMMLAB_HAS_HALF
    Half,
#endif
    float, double, std::complex<float>, std::complex<double>>;

}  // namespace gemmlab::test
