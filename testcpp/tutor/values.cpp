// Hypotheses about a kernel that is right on ordinary numbers, and wrong on some others.
#include "causes.h"

namespace lab {

Finding unusual_values(const Failure& failure, Probe& probe) {
  if (!probe.run(failure.problem).right()) return {};
  if (failure.problem.values == Values::kSparse) {
    return Cause{"special-values", "step1.md#the-contract",
                 "It is wrong only when A or B holds zeros. Does the shortcut for a zero skip more than that "
                 "one term?"};
  }
  // A power of two changes no digit of the result.
  Experiment tiny(failure.problem);
  for (Dense* matrix : {&tiny.A, &tiny.B, &tiny.C}) {
    for (double& entry : matrix->entries) entry *= matrix == &tiny.C ? 0x1p-100 : 0x1p-50;
  }
  if (const Output output = probe.run(tiny); output.finished && !output.right()) {
    return Cause{
        "special-values", "step1.md#the-contract",
        "It is wrong on very small numbers. Does it take whatever is below some tolerance for zero? Whether "
        "a number is small depends on the others, so only 0 itself may be skipped."};
  }
  if (failure.problem.values != Values::kBadlyScaled) return {};
  return Cause{
      "accuracy", "checking.md#the-bound",
      "It is right on ordinary numbers, but loses the small entries of C when rows and columns differ "
      "greatly in size. Strassen's method does that: if you mean to use it, add --allow-strassen."};
}

}  // namespace lab
