// All the kernels of the starter library, with which `make step3` is quick: those of this processor's
// instruction set, in double precision. This file takes the place of kernels/*.cpp. See lib/library.mk.
#define GEMMLAB_ONLY_DOUBLES

#include <cstdlib>

#include "lib/cpu/kernels/dispatch.h"

// NOLINTBEGIN(bugprone-suspicious-include)
#if defined(__AVX512F__)
#include "lib/cpu/kernels/avx512.cpp"
const gemmlab::InstructionSet* gemmlab::choose_instruction_set() { return &kAvx512; }
#elif defined(__AVX2__)
#include "lib/cpu/kernels/avx2.cpp"
const gemmlab::InstructionSet* gemmlab::choose_instruction_set() { return &kAvx2; }
#elif defined(__aarch64__)
#include "lib/cpu/kernels/neon.cpp"
const gemmlab::InstructionSet* gemmlab::choose_instruction_set() { return &kNeon; }
#else
#include "lib/cpu/kernels/generic.cpp"
const gemmlab::InstructionSet* gemmlab::choose_instruction_set() { return &kGeneric; }
#endif
// NOLINTEND(bugprone-suspicious-include)

// A plug-in that has this refuses the other precisions.
extern "C" void gemmlab_is_starter_library() {}

// So it never makes these calls, but it must find them to link.
namespace gemmlab {
#define LEAVE_OUT(T)                                                                    \
  template <>                                                                           \
  void gemm(Scalar<T>, In<T>, In<T>, Scalar<T>, Matrix<T>, int) {                       \
    std::abort();                                                                       \
  }                                                                                     \
  template <>                                                                           \
  void gemm_batched(Scalar<T>, In<T>, In<T>, Scalar<T>, Matrix<T>, Index, Index, int) { \
    std::abort();                                                                       \
  }
LEAVE_OUT(float)
LEAVE_OUT(std::complex<float>)
LEAVE_OUT(std::complex<double>)
GEMMLAB_FOR_HALF(LEAVE_OUT)
}  // namespace gemmlab
