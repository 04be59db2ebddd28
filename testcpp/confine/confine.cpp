// confine [--read PATH | --write PATH]... -- COMMAND...
// The grader's wrapper around make and ./test_gemm. The command gets no network, and cannot leave its process
// group. If paths are named and this Linux has Landlock, it can open nothing else. See docs/confinement.md.
#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <span>
#include <string_view>

#include "testcpp/harness/process/call_filter.h"

namespace {

// The rights of Landlock's first version end with this one.
constexpr __u64 kFirstRights = 2 * LANDLOCK_ACCESS_FS_MAKE_SYM - 1;
// Its second can allow moving a file to another folder, which PoCL does. Older headers lack the name.
constexpr __u64 kMoving = 2 * LANDLOCK_ACCESS_FS_MAKE_SYM;
constexpr __u64 kOnFiles =
    LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE;
constexpr __u64 kReading =
    LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;

void require(bool done, const char* what) {
  if (done) return;
  std::perror(what);
  std::exit(125);
}

// Without Landlock only the files' permissions apply. The grader tries whether that is enough.
void restrict_files(std::span<char*> options) {
  const long version = syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  if (options.empty() || version < 1) return;
  const __u64 everything = kFirstRights | (version > 1 ? kMoving : 0);
  const landlock_ruleset_attr handled{everything};
  const long rules = syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
  require(rules >= 0, "Landlock");
  for (std::size_t at = 0; at + 1 < options.size(); at += 2) {
    landlock_path_beneath_attr rule{options[at] == std::string_view("--write") ? everything : kReading,
                                    open(options[at + 1], O_PATH | O_CLOEXEC)};
    struct stat file {};
    require(fstat(rule.parent_fd, &file) == 0, options[at + 1]);
    if (!S_ISDIR(file.st_mode)) rule.allowed_access &= kOnFiles;
    require(syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0,
            options[at + 1]);
  }
  require(syscall(SYS_landlock_restrict_self, rules, 0) == 0, "Landlock");
}

void restrict_calls() {
  using lab::CallFilter;
  CallFilter filter;
  filter.answer_if(SYS_socket, 0, AF_UNIX, CallFilter::kAllow);  // CUDA's driver makes one
  filter.answer({SYS_socket, SYS_connect, SYS_io_uring_setup, SYS_setsid, SYS_setpgid, SYS_unshare, SYS_setns,
                 SYS_truncate, SYS_bpf, SYS_keyctl, SYS_add_key, SYS_shmget, SYS_msgget, SYS_semget},
                CallFilter::fail_with(EPERM));
  require(filter.install(CallFilter::kAllow), "seccomp");
}

}  // namespace

int main(int argc, char** argv) {
  int end = 1;
  while (end < argc && argv[end] != std::string_view("--")) end += 2;
  errno = EINVAL;
  require(end + 1 < argc, "confine [--read PATH | --write PATH]... -- COMMAND...");
  restrict_calls();
  restrict_files({argv + 1, argv + end});
  execvp(argv[end + 1], argv + end + 1);
  require(false, argv[end + 1]);
}
