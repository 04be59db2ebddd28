#include "lockdown.h"

#include "testcpp/plugin/text.h"

#if defined(__linux__) && (defined(__x86_64__) || defined(__aarch64__))
#include <sys/syscall.h>
#endif

#ifdef SYS_rseq  // Linux 4.18, the oldest whose headers have all that is needed
#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <thread>
#include <utility>

#include "call_filter.h"
#endif

namespace lab {

#ifdef SYS_rseq

namespace {

constexpr int kPidfdSendSignal = 424, kClone3 = 435;  // newer than that

constexpr CallFilter::Answer kAllow = CallFilter::kAllow, kRefuse = CallFilter::fail_with(EPERM);

// The CSV and the other workers' sockets are among them.
void close_files_but(int socket) {
  std::vector<int> files;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd"))
    files.push_back(std::stoi(entry.path().filename()));
  for (const int file : files) {
    if (file != socket && file != STDOUT_FILENO && file != STDERR_FILENO) close(file);
  }
}

// Memory, its own threads and signals, and the files that are already open.
bool allow_only_computing(int threads) {
  CallFilter filter;
  filter.answer({SYS_recvfrom,     SYS_sendto,       SYS_futex,          SYS_mmap,
                 SYS_munmap,       SYS_mremap,       SYS_mprotect,       SYS_brk,
                 SYS_read,         SYS_pread64,      SYS_write,          SYS_writev,
                 SYS_fstat,        SYS_newfstatat,   SYS_close,          SYS_clock_gettime,
                 SYS_gettimeofday, SYS_nanosleep,    SYS_setitimer,      SYS_clock_nanosleep,
                 SYS_sched_yield,  SYS_getcpu,       SYS_getpid,         SYS_sched_getaffinity,
                 SYS_gettid,       SYS_getrandom,    SYS_rseq,           SYS_set_robust_list,
                 SYS_rt_sigaction, SYS_rt_sigreturn, SYS_rt_sigprocmask, SYS_restart_syscall,
                 SYS_exit,         SYS_exit_group},
                kAllow);
  // Other advice could take the arena's pages from under the baseline.
  for (const int advice : {MADV_DONTNEED, MADV_HUGEPAGE}) filter.answer_if(SYS_madvise, 2, advice, kAllow);
  filter.answer_if(SYS_clone, 0, CLONE_THREAD, threads > 1 ? kAllow : CallFilter::kKill, CLONE_THREAD);
  filter.answer({kClone3},
                CallFilter::fail_with(ENOSYS));  // its flags cannot be read; libc then uses clone
  filter.answer_if(SYS_tgkill, 0, getpid(), kAllow);
  // A library's code runs while it is being loaded, so even the loader may open nothing. It is told "file
  // number 0", where the library is waiting, and closes that when it has read it.
  filter.answer({SYS_openat}, CallFilter::fail_with(0));
  return filter.install(kRefuse);
}

// The limit counts the threads of the harness too, but each process is held to its own copy of it. So this
// one runs out first, and leaves enough to check a result, measure the peak, and start the next kernel.
void leave_threads_for_the_harness(int threads) {
  rlimit limit{};
  if (getrlimit(RLIMIT_NPROC, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return;
  limit.rlim_cur -= std::min<rlim_t>(limit.rlim_cur / 2, std::thread::hardware_concurrency() + 2 * threads);
  limit.rlim_max = limit.rlim_cur;
  setrlimit(RLIMIT_NPROC, &limit);
}

bool forbid_meddling() {
  CallFilter filter;
  filter.answer_if(SYS_tgkill, 0, getpid(), kAllow);
  filter.answer(
      {SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo, kPidfdSendSignal,
       SYS_timer_create, SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev, SYS_setpriority},
      kRefuse);
  return filter.install(kAllow);
}

}  // namespace

void shield_harness() { prctl(PR_SET_DUMPABLE, 0); }

bool lock_down(const Lockdown& lockdown, const std::string& library, int socket) {
  prctl(PR_SET_DUMPABLE, 1);
  close_files_but(socket);
  leave_threads_for_the_harness(lockdown.threads);
  if (open(lockdown.on_cpu ? library.c_str() : "/dev/null", O_RDONLY) != 0) return false;
  if (!lockdown.on_cpu) return forbid_meddling();
  // Besides the libraries that this program uses itself, a kernel may need OpenMP's.
  setenv("OMP_WAIT_POLICY", "passive", 1);  // or it would be charged for spinning while a neighbour runs
  for (const char* openmp : {"libgomp.so.1", "libomp.so.5"}) dlopen(openmp, RTLD_NOW);
  return allow_only_computing(lockdown.threads);
}

Meter::Charge Meter::charge(pid_t process, int threads, double elapsed, double overlap) {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &used) != 0)
    throw UsageError("this system does not tell another process's CPU time, which --untrusted needs");
  const double before = std::exchange(so_far_, double(used.tv_sec) + 1e-9 * double(used.tv_nsec));
  const double all = so_far_ - before;
  const double at_once = std::clamp<double>(std::max(overlap, all / elapsed), 1, threads);
  // Many threads slow each other down through the memory, which only the clock on the wall shows.
  return {threads <= 2 ? all / at_once : std::max(elapsed, all / threads), at_once};
}

#else

void shield_harness() { throw UsageError("--untrusted needs Linux on x86-64 or 64-bit Arm"); }
bool lock_down(const Lockdown&, const std::string&, int) { return false; }
Meter::Charge Meter::charge(pid_t, int, double elapsed, double) {
  static_cast<void>(so_far_);
  return {elapsed, 1};
}

#endif

}  // namespace lab
