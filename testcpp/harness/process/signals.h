// What a signal handler can learn of the instruction that it interrupted. Each system keeps that elsewhere.
#pragma once

#include <algorithm>
#include <csignal>
#include <cstdint>

#include "testcpp/plugin/call.h"

namespace lab {

// Null where it is not known.
inline const unsigned char* interrupted_at([[maybe_unused]] const void* context) {
  // NOLINTBEGIN(performance-no-int-to-ptr)
#if defined(__linux__) && defined(__x86_64__)
  return reinterpret_cast<unsigned char*>(
      static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP]);
#elif defined(__linux__) && defined(__aarch64__)
  return reinterpret_cast<unsigned char*>(static_cast<const ucontext_t*>(context)->uc_mcontext.pc);
#else
  return nullptr;
#endif
  // NOLINTEND(performance-no-int-to-ptr)
}

// 0 where it is not known.
inline std::uintptr_t stack_pointer([[maybe_unused]] const void* context) {
#if defined(__linux__) && defined(__x86_64__)
  return static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_RSP];
#elif defined(__linux__) && defined(__aarch64__)
  return static_cast<const ucontext_t*>(context)->uc_mcontext.sp;
#else
  return 0;
#endif
}

// `stack_base` is 0 where it is not known.
inline Fault fault_of(const siginfo_t& signal, const void* context, std::uintptr_t stack_base) {
  // From the stack pointer up to where the stack began there is no hole, unless the stack has run out.
  constexpr std::uintptr_t kRedZone = 4096;
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(signal.si_addr),
                       top = stack_pointer(context);
  if (top > 0 && address + kRedZone > top && address < std::max(top + kRedZone, stack_base))
    return {Fault::kStackOverflow, signal.si_addr};
  Fault fault{Fault::kAccess, signal.si_addr};
#if defined(__linux__) && defined(__x86_64__)
  if (signal.si_code != SI_KERNEL) {  // a page fault, whose error code has a bit for writing
    const bool write = static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_ERR] & 2;
    return {write ? Fault::kWrite : Fault::kRead, signal.si_addr};
  }
  // The opcode follows a VEX prefix of 2 or 3 bytes, an EVEX prefix of 4, or else 66, REX and 0F.
  const unsigned char* code = interrupted_at(context);
  while (*code == 0x66 || (*code & 0xf0) == 0x40) ++code;
  const int opcode = code[*code == 0xc5 ? 2 : *code == 0xc4 ? 3 : *code == 0x62 ? 4 : *code == 0x0f ? 1 : 0];
  if (opcode == 0x28 || opcode == 0x29 || opcode == 0x2b) fault.kind = Fault::kUnaligned;  // movapd, movntpd
#endif
  return fault;
}

}  // namespace lab
