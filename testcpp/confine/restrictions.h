// What Linux can take from a program and all that it starts: system calls by seccomp, and files by Landlock.
#pragma once

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdint>
#include <vector>

#include "require.h"
#include "testcpp/harness/process/call_filter.h"

namespace lab {

// ---- Files. Landlock's numbers are spelled out, so that this builds with older headers. ----

constexpr int kCreateRuleset = 444, kAddRule = 445, kRestrictSelf = 446;
constexpr int kAskForVersion = 1, kPathBeneath = 1;

constexpr std::uint64_t kExecute = 1, kWriteFile = 2, kReadFile = 4, kReadFolder = 8;
constexpr std::uint64_t kRightsOfVersion1 = (1 << 13) - 1;
constexpr std::uint64_t kMove = 1 << 13;  // of version 2: moving a file to another folder, which PoCL does

struct [[gnu::packed]] PathRule {
  std::uint64_t rights;
  std::int32_t file;
};

struct Allowed {
  const char* path;
  bool writable;
};

// Without Landlock only the files' permissions apply. The grader tries whether that is enough.
inline void restrict_files(const std::vector<Allowed>& allowed) {
  const long version = syscall(kCreateRuleset, nullptr, 0, kAskForVersion);
  if (allowed.empty() || version < 1) return;
  const std::uint64_t everything = kRightsOfVersion1 | (version > 1 ? kMove : 0);
  const long rules = syscall(kCreateRuleset, &everything, sizeof everything, 0);
  require(rules >= 0, "Landlock");
  for (const auto& [path, writable] : allowed) {
    PathRule rule{writable ? everything : kExecute | kReadFile | kReadFolder, open(path, O_PATH | O_CLOEXEC)};
    struct stat file {};
    require(fstat(rule.file, &file) == 0, path);
    if (!S_ISDIR(file.st_mode)) rule.rights &= kExecute | kReadFile | kWriteFile;
    require(syscall(kAddRule, rules, kPathBeneath, &rule, 0) == 0, path);
  }
  require(syscall(kRestrictSelf, rules, 0) == 0, "Landlock");
}

// ---- System calls ----

constexpr CallFilter::Answer kRefused = CallFilter::fail_with(EPERM);

// Landlock guards only the opening of a file for reading or writing. These calls change a file without that.
inline void forbid_other_changes_to_files(CallFilter& filter) {
  // Linkers and cp make such calls on what they have written, and would stop at a refusal.
  constexpr CallFilter::Answer kIgnored = CallFilter::fail_with(0);
  filter.answer({SYS_fchmod, SYS_fchmodat, SYS_fchown, SYS_fchownat, SYS_utimensat}, kIgnored);
  filter.answer(
      {SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr},
      CallFilter::fail_with(ENOTSUP));
  filter.answer({SYS_truncate}, kRefused);
  // The second byte of an ioctl's number names its family. These three set a file's flags and attributes.
  for (const std::uint32_t family : {'f', 'X', 'v'})
    filter.answer_if(SYS_ioctl, 1, family << 8, kRefused, 0xff00);
  for (const int not_for_writing : {O_RDONLY, O_ACCMODE}) {
    filter.answer_if(SYS_openat, 2, not_for_writing | O_TRUNC, kRefused, O_ACCMODE | O_TRUNC);
#ifdef SYS_open
    filter.answer_if(SYS_open, 1, not_for_writing | O_TRUNC, kRefused, O_ACCMODE | O_TRUNC);
#endif
  }
#ifdef SYS_open  // x86 keeps the older forms
  filter.answer({SYS_chmod, SYS_chown, SYS_lchown, SYS_utime, SYS_utimes, SYS_futimesat}, kIgnored);
#endif
}

// Some of Linux's latest calls do the same things anew, and a filter cannot read openat2's flags. A program
// that is told "no such call" uses the old one.
inline void hide_newer_calls(CallFilter& filter) {
  constexpr int kIoUringSetup = 425, kOpenat2 = 437, kFchmodat2 = 452, kBeyondAll = 512;
  filter.answer({kIoUringSetup, kOpenat2}, CallFilter::fail_with(ENOSYS));
  for (int call = kFchmodat2; call < kBeyondAll; ++call) filter.answer({call}, CallFilter::fail_with(ENOSYS));
}

inline void restrict_calls() {
  CallFilter filter;
  forbid_other_changes_to_files(filter);
  hide_newer_calls(filter);
  // A datagram needs no connection to reach another program.
  for (const int call : {SYS_socket, SYS_socketpair}) {
    for (const int type : {SOCK_DGRAM, SOCK_RAW}) filter.answer_if(call, 1, type, kRefused, 0xf);
  }
  filter.answer_if(SYS_socket, 0, AF_UNIX, CallFilter::kAllow);  // CUDA's driver makes one
  filter.answer_if(SYS_prlimit64, 0, 0, CallFilter::kAllow);     // its own limits, and no other process's
  filter.answer(
      {SYS_socket, SYS_connect, SYS_prlimit64, SYS_setsid, SYS_setpgid, SYS_unshare, SYS_setns, SYS_bpf,
       SYS_keyctl, SYS_add_key, SYS_shmget, SYS_msgget, SYS_semget, SYS_mq_open, SYS_mq_unlink},
      kRefused);
  require(filter.install(CallFilter::kAllow), "seccomp");
}

}  // namespace lab
