// Clears a buffer of its own with vector stores, from an odd entry on. Only x86 minds.
// Cause: unaligned
#include "testcpp/wrong/wrong.h"

using Pair [[gnu::vector_size(16), gnu::may_alias]] = double;

void gemm(double alpha, In A, In B, double beta, Out C) {
  alignas(16) static double buffer[8];
  double* volatile panel = buffer + 1;
  *reinterpret_cast<volatile Pair*>(panel) = Pair{};
  plain_gemm(alpha, A, B, beta, C);
}
