// A switch pushes the registers that a function must preserve, changes stacks, and pops them. swapcontext
// would do, but it makes a system call each time, and macOS has deprecated it.
#include "fibre.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#ifdef __APPLE__
#define SWITCH_STACKS \
  ".text\n.p2align 4\n.globl gemmlab_switch\n.private_extern gemmlab_switch\ngemmlab_switch:\n"
#define END_OF_SWITCH
#else
#define SWITCH_STACKS \
  ".pushsection .text\n.p2align 4\n.globl gemmlab_switch\n.hidden gemmlab_switch\ngemmlab_switch:\n"
#define END_OF_SWITCH ".popsection\n"
#endif

// Each ends with a jump and not a return, which the processor would always mispredict.
#if defined(__x86_64__)
// An entry expects a return address above its frame.
constexpr int kSavedWords = 8, kResumeWord = 6;
asm(SWITCH_STACKS R"(
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  pop %rax
  jmp *%rax
)" END_OF_SWITCH);
#elif defined(__aarch64__)
// An entry gets a return address of 0, which ends an unwinder's walk.
constexpr int kSavedWords = 20, kResumeWord = 11;
asm(SWITCH_STACKS R"(
  sub sp, sp, #160
  stp x19, x20, [sp, #0]
  stp x21, x22, [sp, #16]
  stp x23, x24, [sp, #32]
  stp x25, x26, [sp, #48]
  stp x27, x28, [sp, #64]
  stp x29, x30, [sp, #80]
  stp d8, d9, [sp, #96]
  stp d10, d11, [sp, #112]
  stp d12, d13, [sp, #128]
  stp d14, d15, [sp, #144]
  mov x2, sp
  str x2, [x0]
  mov sp, x1
  ldp x19, x20, [sp, #0]
  ldp x21, x22, [sp, #16]
  ldp x23, x24, [sp, #32]
  ldp x25, x26, [sp, #48]
  ldp x27, x28, [sp, #64]
  ldp x29, x16, [sp, #80]
  ldp d8, d9, [sp, #96]
  ldp d10, d11, [sp, #112]
  ldp d12, d13, [sp, #128]
  ldp d14, d15, [sp, #144]
  add sp, sp, #160
  mov x30, xzr
  br x16
)" END_OF_SWITCH);
#else
#error The CUDA simulator needs an x86-64 or a 64-bit Arm processor.
#endif

namespace simulator {

[[gnu::visibility("hidden")]] void switch_stacks(void** leaving, void* entering) asm("gemmlab_switch");

void Fibre::restart(void (*entry)(), std::size_t stack_bytes) {
  constexpr std::size_t kGuardBytes = 64 << 10;  // whole pages on every system
  if (!stack_) {
    // Stacks of one size would all start in the same cache set.
    static std::size_t stacks = 0;
    bytes_ = stack_bytes + stacks++ % 128 * 448;
    void* memory =
        mmap(nullptr, kGuardBytes + bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    mprotect(memory, kGuardBytes, PROT_NONE);
    stack_ = static_cast<char*>(memory) + kGuardBytes;
  }
  void** saved = reinterpret_cast<void**>(stack_ + bytes_) - kSavedWords;
  std::fill_n(saved, kSavedWords, nullptr);
  saved[kResumeWord] = reinterpret_cast<void*>(entry);
  stopped_at_ = saved;
}

void Fibre::switch_to(Fibre& other) { switch_stacks(&stopped_at_, other.stopped_at_); }

}  // namespace simulator
