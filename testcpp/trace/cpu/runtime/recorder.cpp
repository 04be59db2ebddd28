// Linked into a traced kernel. Every probe calls gemmlab_probe, which adds a record to the thread's log.
//
// The kernel does not expect a call there, so each register must come back unchanged. Saving the vector
// registers is slow. This file is therefore compiled to use none, and they are saved only before waiting.
#include <pthread.h>
#include <stdlib.h>  // NOLINT(modernize-deprecated-headers): <cstdlib> defines functions on floats
#include <unistd.h>

#include "testcpp/trace/cpu/log.h"

namespace {

using lab::Log;

lab::Logs* logs;  // null unless the harness is listening
pthread_key_t own_log;

[[gnu::constructor]] void find_logs() {
  const char* address = getenv(lab::kLogsVariable);
  if (!address) return;
  pthread_key_create(&own_log, [](void* log) { static_cast<Log*>(log)->state = Log::kEnded; });
  logs = reinterpret_cast<lab::Logs*>(strtoull(address, nullptr, 16));  // NOLINT(performance-no-int-to-ptr)
}

bool claim_a_log() {
  for (int index = 0; index < lab::Logs::kMostThreads; ++index) {
    Log::State free = Log::kFree;
    if (!logs->logs[index].state.compare_exchange_strong(free, Log::kInUse)) continue;
    for (int used = logs->used; used <= index;) logs->used.compare_exchange_weak(used, index + 1);
    return pthread_setspecific(own_log, &logs->logs[index]) == 0;
  }
  return false;
}

}  // namespace

// The assembly below calls these, by names that are the same on every system.
bool try_to_record(std::uintptr_t address, std::uint32_t site, std::uint32_t extent) asm("gemmlab_try");
void wait_to_record(std::uintptr_t address, std::uint32_t site, std::uint32_t extent) asm("gemmlab_wait");

[[gnu::used]] bool try_to_record(std::uintptr_t address, std::uint32_t site, std::uint32_t extent) {
  if (!logs) return true;
  Log* log = static_cast<Log*>(pthread_getspecific(own_log));
  if (!log) return false;
  const std::uint64_t written = log->written.load(std::memory_order_relaxed);
  if (written - log->read.load(std::memory_order_acquire) == Log::kRecords) return false;
  log->records[written % Log::kRecords] = {address, site, extent};
  log->written.store(written + 1, std::memory_order_release);
  return true;
}

[[gnu::used]] void wait_to_record(std::uintptr_t address, std::uint32_t site, std::uint32_t extent) {
  while (!try_to_record(address, site, extent)) {
    if (pthread_getspecific(own_log) || !claim_a_log()) usleep(100);
  }
}

#ifdef __APPLE__
#define PROBE_STARTS ".text\n.p2align 4\n.globl gemmlab_probe\n.private_extern gemmlab_probe\ngemmlab_probe:"
#else
#define PROBE_STARTS ".text\n.p2align 4\n.globl gemmlab_probe\n.hidden gemmlab_probe\ngemmlab_probe:"
#endif

// The probe has saved the three arguments' registers, and on Arm the return address.
#ifdef __x86_64__
asm(PROBE_STARTS R"(
  push %rbp
  mov %rsp, %rbp
  push %rax
  lahf
  seto %al
  .irp name, rax, rcx, r8, r9, r10, r11, rdi, rsi, rdx
  push %\name
  .endr
  and $-64, %rsp
  call gemmlab_try
  test %al, %al
  jnz 1f

  sub $2752, %rsp
  .irp offset, 512, 520, 528, 536, 544, 552, 560, 568
  movq $0, \offset(%rsp)
  .endr
  mov $0xe7, %eax
  xor %edx, %edx
  xsave (%rsp)
  mov -64(%rbp), %rdi
  mov -72(%rbp), %rsi
  mov -80(%rbp), %rdx
  call gemmlab_wait
  mov $0xe7, %eax
  xor %edx, %edx
  xrstor (%rsp)

1:
  lea -56(%rbp), %rsp
  .irp name, r11, r10, r9, r8, rcx, rax
  pop %\name
  .endr
  add $127, %al
  sahf
  pop %rax
  pop %rbp
  ret
)");
#elif defined(__aarch64__)
// Apple's systems keep x18 for themselves, and writing back its own value does no harm.
// The file is compiled without vector registers, so the assembler must be told that there are some.
asm(PROBE_STARTS R"(
  .arch_extension fp
  sub sp, sp, #784
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 30
  str x\number, [sp, #8 * \number]
  .endr
  mrs x3, nzcv
  str x3, [sp, #248]
  bl gemmlab_try
  tbnz w0, #0, 1f

  .irp number, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
  str q\number, [sp, #256 + 16 * \number]
  .endr
  ldp x0, x1, [sp]
  ldr x2, [sp, #16]
  bl gemmlab_wait
  .irp number, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
  ldr q\number, [sp, #256 + 16 * \number]
  .endr

1:
  ldr x3, [sp, #248]
  msr nzcv, x3
  .irp number, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 30
  ldr x\number, [sp, #8 * \number]
  .endr
  add sp, sp, #784
  ret
)");
#else
#error "The tracer knows only x86-64 and 64-bit Arm."
#endif
