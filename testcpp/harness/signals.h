// What a signal handler can learn of the instruction that it interrupted. Each system keeps that elsewhere.
#pragma once

#include <csignal>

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

inline Fault fault_of(const siginfo_t& signal, [[maybe_unused]] const void* context) {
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
