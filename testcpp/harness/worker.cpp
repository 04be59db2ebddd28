#include "worker.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <utility>

#ifdef __linux__
#include <sched.h>
#include <sys/prctl.h>
#endif

#include "access.h"
#include "ref/blas.h"
#include "signals.h"
#include "text.h"

namespace lab {
namespace {

constexpr double kLoadSeconds = 30;

template <class Message>
bool send_message(int socket, const Message& message) {
  return send(socket, &message, sizeof message, MSG_NOSIGNAL | MSG_DONTWAIT) == sizeof message;
}

template <class Message>
bool receive_message(int socket, Message& message, int flags) {
  ssize_t bytes = 0;
  while ((bytes = recv(socket, &message, sizeof message, flags)) < 0 && errno == EINTR) {
  }
  return bytes == sizeof message;
}

bool other_threads_ran() {
  timespec all{}, own{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &all);
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &own);
  return std::pair(all.tv_sec, all.tv_nsec) > std::pair(own.tv_sec, own.tv_nsec);
}

// Puts the calling thread to sleep every so often. On a busy machine a kernel's threads would otherwise run
// one after another, and hide their races.
void jostle(bool on) {
  static constexpr itimerval kSoon{{}, {0, 100}}, kNever{};
  struct sigaction nap {};
  nap.sa_flags = SA_RESTART;
  nap.sa_handler = on ? [](int) {
    const int saved = errno;
    constexpr timespec kMoment{0, 1000};
    nanosleep(&kMoment, nullptr);
    setitimer(ITIMER_REAL, &kSoon, nullptr);
    errno = saved;
  } : SIG_IGN;
  sigaction(SIGALRM, &nap, nullptr);
  setitimer(ITIMER_REAL, on ? &kSoon : &kNever, nullptr);
}

// A bad access is answered with its address. A sanitizer that already handles the signal is left to it.
void report_faults_to(int socket) {
  static int parent;
  parent = socket;
  struct sigaction report {
  }, old{};
  report.sa_flags = SA_SIGINFO;
  report.sa_sigaction = [](int, siginfo_t* signal, void* context) {
    send_message(parent, Outcome{.kind = Outcome::kFailed, .fault = fault_of(*signal, context)});
    _exit(1);
  };
  for (const int signal : {SIGSEGV, SIGBUS}) {
    if (sigaction(signal, nullptr, &old) == 0 && old.sa_handler == SIG_DFL)
      sigaction(signal, &report, nullptr);
  }
}

// noexcept: an exception from a kernel must end this process, not unwind into its copy of the harness.
[[noreturn]] void serve(int socket, const std::vector<std::string>& candidates, Arena& arena,
                        const Worker::Terms& terms) noexcept {
  set_blas_threads(terms.threads);  // OpenMP reads it as it loads
  const std::optional<Lockdown> lockdown = lockdown_for(candidates);
  if (lockdown && !lock_down(*lockdown, candidates.front(), socket)) {
    send_message(socket, Outcome::because(Outcome::kUnsupported, "this system refuses a seccomp filter"));
    _exit(0);
  }
  const Loaded kernel(candidates, terms.threads);
  send_message(socket, kernel.loading());
  if (kernel.loading().kind != Outcome::kRan) _exit(0);
  send_message(socket, kernel.version());
  report_faults_to(socket);
  for (Call call; receive_message(socket, call, MSG_WAITALL);) {
    if (terms.guarded) arena.confine_to(call);
    const bool threaded_check = call.scribble >= 0 && call.threads > 1;
    if (threaded_check) jostle(true);
    Outcome outcome = kernel.run(call);
    if (threaded_check) jostle(false);
    outcome.had_threads = other_threads_ran();
    std::fflush(stdout);  // the student's own printf
    send_message(socket, outcome);
  }
  _exit(0);
}

Reply as_reply(Outcome outcome) {
  constexpr Status kStatusOfKind[] = {Status::kPass, Status::kSkipped, Status::kWrong, Status::kCrash,
                                      Status::kBuildError};
  outcome.message[sizeof outcome.message - 1] = 0;
  return {{kStatusOfKind[outcome.kind % std::size(kStatusOfKind)], outcome.message}, outcome};
}

std::string cause_of_death(int status) {
  if (WIFEXITED(status)) return format("it ended the program with exit status %d", WEXITSTATUS(status));
  const int signal = WTERMSIG(status);
  if (signal == SIGSYS) return "it started a thread, and only one is allowed";
  const char* hint = signal == SIGSEGV ? " (perhaps its stack overflowed)" : "";
  return format("%s%s", strsignal(signal), hint);
}

}  // namespace

const char* name_of(Status status) {
  constexpr const char* kNames[] = {"pass", "partial", "skipped", "wrong", "crash", "timeout", "build-error"};
  return kNames[static_cast<int>(status)];
}

Worker::Worker(const std::vector<std::string>& candidates, Arena& arena, const Terms& terms)
    : arena_(arena), terms_(terms), lockdown_(lockdown_for(candidates)) {
  if (terms.in_process) {
    opened_ = here_.emplace(candidates, terms.threads).loading();
    loading_ = as_reply(opened_).verdict;
    if (loading_.passed()) version_ = here_->version().message;
    return;
  }
  int ends[2];
  std::fflush(nullptr);
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0 || (process_ = fork()) < 0) {
    throw UsageError(format("cannot start a process for a kernel: %s", std::strerror(errno)));
  }
  if (process_ == 0) {
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    const rlimit no_core_file{};
    setrlimit(RLIMIT_CORE, &no_core_file);
    close(ends[0]);
    for (const auto& [name, value] : terms.environment) setenv(name.c_str(), value.c_str(), 1);
    if (terms.silent || lockdown_) dup2(dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO), STDERR_FILENO);
    serve(ends[1], candidates, arena, terms);
  }
  close(ends[1]);
  socket_ = ends[0];
  const Reply opening = exchange(nullptr, kLoadSeconds);
  opened_ = opening.outcome;
  loading_ = opening.verdict;
  if (loading_.passed()) version_ = exchange(nullptr, kLoadSeconds).verdict.reason;
}

Worker::~Worker() {
  stop_for_good();
  if (socket_ >= 0) close(socket_);
}

int Worker::stop_for_good() {
  int status = 0;
  if (process_ > 0) {
    kill(process_, SIGKILL);
    waitpid(std::exchange(process_, -1), &status, 0);
  }
  return status;
}

#ifdef __linux__
int current_cpu() { return sched_getcpu(); }

void keep_on_cpu(pid_t process, int cpu) {
  cpu_set_t only{};
  CPU_SET(cpu, &only);
  if (process >= 0) sched_setaffinity(process, sizeof only, &only);
}
#else
int current_cpu() { return 0; }
void keep_on_cpu(pid_t, int) {}
#endif

Reply Worker::run(Call call, double timeout_seconds) {
  call.untrusted = lockdown_.has_value();
  if (!here_) return exchange(&call, timeout_seconds + terms_.compile_seconds);
  if (terms_.guarded) arena_.confine_to(call);
  const Outcome outcome = here_->run(call);
  arena_.release();
  return as_reply(outcome);
}

Reply Worker::exchange(const Call* call, double timeout_seconds) {
  if (process_ < 0) return {{Status::kCrash, "its process has ended"}, {}};
  const double started = now();
  if (terms_.threads > 1 || lockdown_) kill(process_, SIGCONT);
  if (call) send_message(socket_, *call);
  // Counted in ticks, so that time spent suspended by Ctrl-Z is not held against the kernel.
  constexpr int kTickMilliseconds = 50;
  pollfd channel{socket_, POLLIN, 0};
  for (Index ticks = 1; poll(&channel, 1, kTickMilliseconds) <= 0; ++ticks) {
    if (double(ticks * kTickMilliseconds) < timeout_seconds * 1000) continue;
    stop_for_good();
    return {{Status::kTimeout,
             format("it hangs: no answer in %.1f s (--timeout sets the limit)", timeout_seconds)},
            {}};
  }
  Outcome outcome;
  if (!receive_message(socket_, outcome, MSG_DONTWAIT))
    return {{Status::kCrash, cause_of_death(stop_for_good())}, {}};
  if (call && outcome.fault.kind != Fault::kNone) {
    stop_for_good();
    return {{Status::kCrash, describe(outcome.fault, *call)}, outcome};
  }
  // An idle thread pool spins, and would take the cores from the next kernel.
  if (terms_.threads > 1 || lockdown_) kill(process_, SIGSTOP);
  if (lockdown_) distrust_reply(outcome, started);
  return as_reply(outcome);
}

// The kernel could have written the reply itself. Its turn ends only when all its threads have stopped.
void Worker::distrust_reply(Outcome& outcome, double started) {
  siginfo_t stopped{};
  waitid(P_PID, process_, &stopped, WSTOPPED | WEXITED | WNOWAIT);
  const double elapsed = now() - started;
  outcome.had_threads = lockdown_->threads > 1;
  if (outcome.signature != Signature::kStrided && outcome.signature != Signature::kSquare)
    outcome.signature = Signature::kFull;
  outcome.method = Method::kPlain;  // the rubric decides which checks apply
  if (lockdown_->on_cpu) outcome.seconds = meter_.charge(process_, lockdown_->threads, elapsed);
}

}  // namespace lab
