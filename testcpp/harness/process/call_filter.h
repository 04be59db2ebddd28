// Linux's seccomp: a list of rules that answer a process's system calls, and cannot be taken back.
#pragma once

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <vector>

namespace lab {

// The first rule that fits a call answers it.
class CallFilter {
 public:
  using Answer = std::uint32_t;
  static constexpr Answer kAllow = SECCOMP_RET_ALLOW, kKill = SECCOMP_RET_KILL_PROCESS;
  static constexpr Answer fail_with(int error) { return SECCOMP_RET_ERRNO | error; }

  void answer(std::initializer_list<int> calls, Answer answer) {
    for (const int call : calls) {
      load(offsetof(seccomp_data, nr));
      skip_unless(BPF_JEQ, call, 1);
      reply(answer);
    }
  }

  // Where the low 32 bits of one argument, masked, have this value.
  void answer_if(int call, int argument, std::uint32_t value, Answer answer, std::uint32_t mask = ~0U) {
    load(offsetof(seccomp_data, nr));
    skip_unless(BPF_JEQ, call, 4);
    load(offsetof(seccomp_data, args) + 8 * argument);
    program_.push_back({BPF_ALU | BPF_AND | BPF_K, 0, 0, mask});
    skip_unless(BPF_JEQ, value, 1);
    reply(answer);
  }

  // For the calling thread, and for all that it starts. Returns whether the system took it.
  bool install(Answer otherwise) {
    reply(otherwise);
    const sock_fprog program{static_cast<unsigned short>(program_.size()), program_.data()};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
  }

  // A processor's other modes, such as x86's 32-bit ones, number their calls differently.
  CallFilter() {
    load(offsetof(seccomp_data, arch));
    program_.push_back({BPF_JMP | BPF_JEQ | BPF_K, 1, 0, kArchitecture});
    reply(kKill);
    load(offsetof(seccomp_data, nr));
    skip_unless(BPF_JGE, 1 << 30, 1);
    reply(fail_with(ENOSYS));
  }

 private:
#ifdef __aarch64__
  static constexpr std::uint32_t kArchitecture = AUDIT_ARCH_AARCH64;
#else
  static constexpr std::uint32_t kArchitecture = AUDIT_ARCH_X86_64;
#endif

  void load(std::uint32_t offset) { program_.push_back({BPF_LD | BPF_W | BPF_ABS, 0, 0, offset}); }
  void reply(Answer answer) { program_.push_back({BPF_RET | BPF_K, 0, 0, answer}); }
  void skip_unless(std::uint16_t test, std::uint32_t value, std::uint8_t steps) {
    program_.push_back({static_cast<std::uint16_t>(BPF_JMP | test | BPF_K), 0, steps, value});
  }

  std::vector<sock_filter> program_;
};

}  // namespace lab
