#include "serve.h"

#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <exception>
#include <tuple>
#include <utility>

#include "channel.h"
#include "loaded.h"
#include "ref/blas.h"
#include "signals.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

int harness_socket;

// A host has the arena at another address than the harness has.
struct SharedArena {
  char* start_here;
  const char* start_in_harness;
  std::size_t bytes;

  void* here(const void* in_harness) const {
    return start_here + (static_cast<const char*>(in_harness) - start_in_harness);
  }

  // An address outside the arena stays as it is.
  const void* in_harness(const void* here) const {
    const std::size_t offset = std::uintptr_t(here) - std::uintptr_t(start_here);
    return offset < bytes ? start_in_harness + offset : here;
  }
} shared_arena;

thread_local StackRange own_stack;  // known only in the first thread

StackRange stack_below(const void* frame) {
  constexpr rlim_t kLargestUsual = 64 << 20;  // a larger limit could reach other memory
  rlimit size{};
  getrlimit(RLIMIT_STACK, &size);
  const auto base = reinterpret_cast<std::uintptr_t>(frame);
  return {base - std::min(size.rlim_cur, kLargestUsual), base};
}

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return double(time.tv_sec) + 1e-9 * double(time.tv_nsec);
}

double seconds_of_other_threads() {
  const double all = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
  return all - seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

// On macOS a host starts on a new thread, and its process may still be charged for the old one.
double discounted_seconds = 0;

void discount_earlier_threads() {
  constexpr double kReadingError = 20e-6;
  // The first reading is slow, and so too low.
  const double first = seconds_of_other_threads(), seconds = std::max(first, seconds_of_other_threads());
  if (seconds > 0) discounted_seconds = seconds + kReadingError;
}

bool other_threads_ran() { return seconds_of_other_threads() > discounted_seconds; }

long preemptions() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_nivcsw;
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

[[noreturn]] void answer_and_end(Fault fault, const char* message) {
  Outcome outcome = Outcome::because(Outcome::kFailed, message);
  outcome.fault = {fault.kind, shared_arena.in_harness(fault.address)};
  send_message(harness_socket, outcome);
  _exit(1);
}

// A kernel that was refused memory goes on to use a null pointer, or to give up. The refusal is the cause.
void answer_if_out_of_memory() {
  if (errno == ENOMEM) answer_and_end({Fault::kOtherSignal}, "it ran out of memory");
}

// A bad access is answered with its address. A sanitizer that already handles the signal is left to it.
void report_bad_accesses() {
  struct sigaction old {};
  if (sigaction(SIGSEGV, nullptr, &old) != 0 || old.sa_handler != SIG_DFL) return;
  static char spare_stack[64 << 10];  // the handler must run when the kernel's own has overflowed
  const stack_t stack{.ss_sp = spare_stack, .ss_size = sizeof spare_stack};
  sigaltstack(&stack, nullptr);
  struct sigaction report {};
  report.sa_flags = SA_SIGINFO | SA_ONSTACK;
  report.sa_sigaction = [](int, siginfo_t* signal, void* context) {
    answer_if_out_of_memory();
    answer_and_end(fault_of(*signal, context, own_stack), "");
  };
  for (const int signal : {SIGSEGV, SIGBUS}) sigaction(signal, &report, nullptr);
  std::signal(SIGABRT, [](int) {
    answer_if_out_of_memory();
    std::signal(SIGABRT, SIG_DFL);
    std::raise(SIGABRT);
  });
  std::atexit(answer_if_out_of_memory);
}

// With no exception under way, std::terminate is nearly always called by the destructor of a std::thread.
[[noreturn]] void report_termination() {
  if (!std::current_exception())
    answer_and_end({Fault::kUnjoinedThread}, "a std::thread was destroyed without having been joined");
  try {
    throw;
  } catch (const std::exception& error) {
    answer_and_end({Fault::kException}, format("it threw an exception: %s", error.what()).c_str());
  } catch (...) {
    answer_and_end({Fault::kException}, "it threw an exception");
  }
}

Outcome run_and_meter(const Loaded& kernel, const Call& call) {
  const bool threaded_check = call.scribble >= 0 && call.threads > 1;
  if (threaded_check) jostle(true);
  const long preempted = preemptions();
  const double cpu_before = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
  Outcome outcome;
  errno = 0;
  const double elapsed = seconds_of([&] { outcome = kernel.run(call); });
  outcome.cpu_seconds = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_before;
  // A kernel that sleeps of its own accord is slow, not disturbed.
  if (preemptions() > preempted) outcome.preempted_share = 1 - outcome.cpu_seconds / (elapsed * call.threads);
  if (threaded_check) jostle(false);
  outcome.had_threads = other_threads_ran();
  return outcome;
}

}  // namespace

void serve(int socket, const std::vector<std::string>& candidates, Arena& arena,
           const ServeTerms& terms) noexcept {
  harness_socket = socket;
  shared_arena = {arena.start(), terms.arena_start, arena.bytes()};
  own_stack = stack_below(__builtin_frame_address(0));
  discount_earlier_threads();
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);  // so that a crash does not swallow the student's printf
  set_blas_threads(terms.threads);                // OpenMP reads it as it loads
  // The checks start OpenMP's threads, which would go on spinning while one thread is timed.
  if (terms.threads == 1) setenv("OMP_WAIT_POLICY", "passive", 0);
  report_bad_accesses();
  std::set_terminate(report_termination);
  if (terms.lockdown && !lock_down(*terms.lockdown, candidates.front(), socket)) {
    send_message(socket, Outcome::because(Outcome::kUnsupported, "this system refuses a seccomp filter"));
    _exit(0);
  }
  const Loaded kernel(candidates, terms.threads);
  send_message(socket, kernel.loading());
  if (kernel.loading().kind != Outcome::kRan) _exit(0);

  bool muted = false;
  for (Call call; receive_message(socket, call, MSG_WAITALL);) {
    for (Operand* operand : {&call.a, &call.b, &call.c}) {
      if (operand->data) operand->data = shared_arena.here(operand->data);
    }
    if (call.mutes_output && !std::exchange(muted, true))
      std::ignore = std::freopen("/dev/null", "w", stdout);
    if (terms.guarded) arena.confine_to(call, terms.poison_gaps);
    const Outcome outcome = run_and_meter(kernel, call);
    std::fflush(stdout);
    send_message(socket, outcome);
  }
  _exit(0);
}

}  // namespace lab
