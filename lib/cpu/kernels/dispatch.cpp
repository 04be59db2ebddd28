// Chooses the kernels when the library is first called. This file is built for the oldest processor.
#include "dispatch.h"

#include <strings.h>

#include <cstdio>
#include <cstdlib>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace gemmlab {

std::span<const InstructionSet* const> usable_instruction_sets() {
#if defined(__x86_64__)
  static constexpr const InstructionSet* kAll[] = {&kAvx512, &kAvx2, &kGeneric};
  // These ask for features that the system has switched on, not for a processor model.
  __builtin_cpu_init();
  unsigned unused = 0, features = 0;
  __get_cpuid(1, &unused, &unused, &features, &unused);  // not every compiler knows F16C by name
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && (features & bit_F16C);
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512f");
  return std::span(kAll).last(1 + avx2 + avx512);
#elif defined(__aarch64__)
  static constexpr const InstructionSet* kAll[] = {&kNeon, &kGeneric};
  return kAll;
#else
  static constexpr const InstructionSet* kAll[] = {&kGeneric};
  return kAll;
#endif
}

const InstructionSet* choose_instruction_set() {
  const auto usable = usable_instruction_sets();
  const char* wanted = std::getenv("GEMMLAB_ISA");
  if (!wanted || !*wanted) return usable.front();
  for (const InstructionSet* set : usable) {
    if (strcasecmp(set->name, wanted) == 0) return set;
  }
  std::fprintf(stderr, "gemmlab: GEMMLAB_ISA=%s is not an instruction set of this processor; using %s\n",
               wanted, usable.front()->name);
  return usable.front();
}

}  // namespace gemmlab
