// What a signal handler can learn of the instruction that it interrupted. Each system keeps that elsewhere.
#pragma once

#include <algorithm>
#include <csignal>
#include <cstdint>

#include "testcpp/plugin/call.h"

namespace lab {

// Each is 0 where it is not known.
struct Interrupted {
  std::uintptr_t instruction = 0, stack_pointer = 0;
  Fault::Kind access = Fault::kAccess;  // kRead or kWrite, for a page fault
};

inline Interrupted interrupted([[maybe_unused]] const void* context) {
  [[maybe_unused]] const auto access = [](bool write) { return write ? Fault::kWrite : Fault::kRead; };
#if defined(__linux__) && defined(__x86_64__)
  const auto& registers = static_cast<const ucontext_t*>(context)->uc_mcontext.gregs;
  return {std::uintptr_t(registers[REG_RIP]), std::uintptr_t(registers[REG_RSP]),
          access(registers[REG_ERR] & 2)};
#elif defined(__linux__) && defined(__aarch64__)
  const auto& machine = static_cast<const ucontext_t*>(context)->uc_mcontext;
  return {machine.pc, machine.sp};
#elif defined(__APPLE__) && defined(__x86_64__)
  const auto& machine = *static_cast<const ucontext_t*>(context)->uc_mcontext;
  return {machine.__ss.__rip, machine.__ss.__rsp, access(machine.__es.__err & 2)};
#elif defined(__APPLE__) && defined(__aarch64__)
  const auto& machine = *static_cast<const ucontext_t*>(context)->uc_mcontext;
  constexpr unsigned kWriteNotRead = 1 << 6;  // in the exception syndrome register
  return {machine.__ss.__pc, machine.__ss.__sp, access(machine.__es.__esr & kWriteNotRead)};
#else
  return {};
#endif
}

// Null where it is not known.
inline const unsigned char* interrupted_at(const void* context) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<unsigned char*>(interrupted(context).instruction);
}

// A thread's stack grows down from `base`, at most to `limit`. Both are 0 where they are not known.
struct StackRange {
  std::uintptr_t limit = 0, base = 0;
};

inline bool overflowed(StackRange stack, std::uintptr_t top, std::uintptr_t address) {
  // Before it makes a large frame, macOS touches the page at the limit, however far away the top still is.
  if (address >= stack.limit && address < stack.base) return true;
  // From the top up to where the stack began there is no hole, unless the stack has run out.
  constexpr std::uintptr_t kRedZone = 4096;
  return top > 0 && address + kRedZone > top && address < std::max(top + kRedZone, stack.base);
}

inline Fault fault_of(const siginfo_t& signal, const void* context, StackRange stack) {
  const Interrupted state = interrupted(context);
  if (overflowed(stack, state.stack_pointer, reinterpret_cast<std::uintptr_t>(signal.si_addr)))
    return {Fault::kStackOverflow, signal.si_addr};
  Fault fault{state.access, signal.si_addr};
#if defined(__linux__) && defined(__x86_64__)
  if (signal.si_code != SI_KERNEL) return fault;  // a page fault
  // The opcode follows a VEX prefix of 2 or 3 bytes, an EVEX prefix of 4, or else 66, REX and 0F.
  const unsigned char* code = interrupted_at(context);
  while (*code == 0x66 || (*code & 0xf0) == 0x40) ++code;
  const int opcode = code[*code == 0xc5 ? 2 : *code == 0xc4 ? 3 : *code == 0x62 ? 4 : *code == 0x0f ? 1 : 0];
  const bool aligned_move = opcode == 0x28 || opcode == 0x29 || opcode == 0x2b;  // movapd, movntpd
  fault.kind = aligned_move ? Fault::kUnaligned : Fault::kAccess;
#endif
  return fault;
}

}  // namespace lab
