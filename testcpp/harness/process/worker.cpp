#include "worker.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <utility>

#ifdef __linux__
#include <sched.h>
#include <sys/prctl.h>
#endif

#include "access.h"
#include "channel.h"
#include "host.h"
#include "sanitizer.h"
#include "serve.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

constexpr double kLoadSeconds = 30;

// For the address sanitizer to look up source lines.
constexpr double kReportSeconds = 5;

Reply as_reply(const Outcome& outcome) {
  constexpr Status kStatusOfKind[] = {Status::kPass, Status::kSkipped, Status::kWrong, Status::kCrash,
                                      Status::kBuildError};

  return {{kStatusOfKind[outcome.kind % std::size(kStatusOfKind)], outcome.reason.str()}, outcome};
}

Reply crash(Fault::Kind kind, const std::string& reason) {
  return {{Status::kCrash, reason}, {.kind = Outcome::kFailed, .fault = {kind}}};
}

// From the process's status and the last that it printed.
Reply cause_of_death(int status, const std::string& out, const std::string& errors) {
  std::string last_words;
  for (const std::string& line : split(out + "\n" + errors, '\n')) {
    if (!line.empty()) last_words = line.substr(0, 300);
  }
  // glibc and Apple's library both print "Assertion", after the program's name or first.
  if (last_words.find("Assertion") != std::string::npos && WIFSIGNALED(status)) {
    const std::size_t name_ends = last_words.starts_with("Assertion") ? 0 : last_words.find(": ") + 2;
    return crash(Fault::kAssertion, "an assert failed: " + last_words.substr(name_ends));
  }
  const std::string after = last_words.empty() ? "" : ", after printing \"" + last_words + "\"";
  if (WIFEXITED(status))
    return crash(Fault::kExit,
                 format("it ended the program with exit status %d", WEXITSTATUS(status)) + after);
  switch (const int signal = WTERMSIG(status)) {
    case SIGSYS: return crash(Fault::kOtherSignal, "it started a thread, and only one is allowed");
    case SIGFPE: return crash(Fault::kDivision, "it divided an integer by zero");
#ifdef __APPLE__
    // macOS sends this if a thread has no stack left for the handler.
    case SIGILL:
      return crash(
          Fault::kOtherSignal,
          "a thread's stack of 512 KB overflowed, or it ran an instruction that this processor lacks");
#else
    case SIGILL:
#endif
    case SIGTRAP:
      return crash(Fault::kOtherSignal, "it ran an instruction that this processor does not have, or a trap");
    // Only the first thread has a spare stack for the handler, which would have told the address.
    case SIGSEGV:
      return crash(Fault::kOtherSignal, "Segmentation fault (perhaps a thread's stack overflowed)");
    default: return crash(Fault::kOtherSignal, strsignal(signal) + after);
  }
}

// The kernel's own exit() would end the run with the kernel's status, as if all had passed.
bool kernel_is_running_here = false;

void forbid_exit_from_kernel() {
  static const int once [[maybe_unused]] = std::atexit([] {
    if (!kernel_is_running_here) return;
    std::fflush(nullptr);
    std::fputs("CRASH: the kernel ended the program by calling exit()\n", stderr);
    _exit(1);
  });
}

}  // namespace

const char* name_of(Status status) {
  constexpr const char* kNames[] = {"pass", "partial", "skipped", "wrong", "crash", "timeout", "build-error"};
  return kNames[static_cast<int>(status)];
}

Worker::Worker(const std::vector<std::string>& candidates, Arena& arena, const Terms& terms)
    : arena_(arena), terms_(terms) {
  if (terms.in_process) {
    forbid_exit_from_kernel();
    kernel_is_running_here = true;
    opened_ = here_.emplace(candidates, terms.threads).loading();
    kernel_is_running_here = false;
    loading_ = as_reply(opened_).verdict;

    return;
  }
  out_.emplace(stdout, terms.most_printed_lines);
  errors_.emplace(stderr, terms.most_printed_lines);
  const std::string& host = terms.sanitizer_host.empty() ? default_host() : terms.sanitizer_host;
  const bool hosted = !host.empty() && arena.file() >= 0;
  int ends[2];
  std::fflush(nullptr);
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0 || (process_ = fork()) < 0) {
    throw UsageError(format("cannot start a process for a kernel: %s", std::strerror(errno)));
  }
  const ServeTerms serve_terms{terms.threads,  terms.guarded,         terms.poison_gaps,
                               terms.lockdown, arena.operand_bytes(), arena.start()};
  if (process_ == 0) {
    close(ends[0]);
    prepare_child();
    if (hosted) become_host(host, ends[1], arena.file(), candidates);
    serve(ends[1], candidates, arena, serve_terms);
  }
  close(ends[1]);
  socket_ = ends[0];
  out_->listen_in_parent();
  errors_->listen_in_parent();
  if (hosted) send_message(socket_, serve_terms);
  const Reply opening = exchange(nullptr, kLoadSeconds);
  opened_ = opening.outcome;
  loading_ = opening.verdict;
}

void Worker::prepare_child() const {
#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  if (!terms_.sanitizer_host.empty()) set_sanitizer_options(terms_.sanitizer_host, terms_.finds_lines);
  for (const auto& [name, value] : terms_.environment) setenv(name.c_str(), value.c_str(), 1);
  out_->redirect_in_child();
  errors_->redirect_in_child();
  // What a graded kernel prints could give the hidden sizes away.
  if (!terms_.lockdown) return;
  const int nowhere = open("/dev/null", O_WRONLY);
  if (nowhere < 0) _exit(127);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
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
  // Threads that a kernel started during the checks must not lend it a second CPU.
  std::error_code no_such_process;
  for (const auto& thread :
       std::filesystem::directory_iterator(format("/proc/%d/task", process), no_such_process))
    sched_setaffinity(std::stoi(thread.path().filename()), sizeof only, &only);
}
#else
int current_cpu() { return 0; }
void keep_on_cpu(pid_t, int) {}
#endif

Reply Worker::run(Call call, double timeout_seconds) {
  call.untrusted = terms_.lockdown.has_value();
  if (!here_) {
    call.mutes_output = out_->floods();
    const std::size_t printed = out_->bytes() + errors_->bytes();
    Reply reply = exchange(&call, timeout_seconds + terms_.compile_seconds);
    // A kernel that prints has waited for the harness, and not for other programs.
    if (out_->bytes() + errors_->bytes() > printed) reply.outcome.preempted_share = 0;
    return reply;
  }
  if (terms_.guarded) arena_.confine_to(call);
  kernel_is_running_here = true;
  const Outcome outcome = here_->run(call);
  kernel_is_running_here = false;
  arena_.release();
  return as_reply(outcome);
}

// Returns whether the process answered, or ended, in time.
bool Worker::wait_for_answer(double timeout_seconds) {
  constexpr int kTickMilliseconds = 50;
  for (double waited = 0; waited < timeout_seconds;) {
    pollfd files[] = {{socket_, POLLIN, 0}, {out_->file(), POLLIN, 0}, {errors_->file(), POLLIN, 0}};
    const double start = now();
    if (poll(files, std::size(files), watches_threads() ? 1 : kTickMilliseconds) == 0 && watches_threads())
      overlap_.look(process_);
    if (files[0].revents || files[1].revents) out_->read();
    if (files[0].revents || files[2].revents) errors_->read();
    if (files[0].revents) return true;
    // Time spent suspended by Ctrl-Z is not held against the kernel.
    waited += std::min(now() - start, kTickMilliseconds / 1000.0);
  }
  return false;
}

Reply Worker::exchange(const Call* call, double timeout_seconds) {
  if (process_ < 0) return {{Status::kCrash, "its process has ended"}, {}};
  const bool stops_between_calls = terms_.threads > 1 || terms_.lockdown;
  const bool sanitized = !terms_.sanitizer_host.empty();
  if (watches_threads()) overlap_.restart(process_);
  const double started = now();
  if (stops_between_calls) kill(process_, SIGCONT);
  if (call) send_message(socket_, *call);
  bool answered = wait_for_answer(timeout_seconds);
  if (!answered && sanitized && terms_.finds_lines) {
    // The sanitizer is still writing a report, or else it answers this signal with where the kernel is.
    answered = parse_sanitizer_report(errors()).has_value();
    if (!answered) kill(process_, SIGABRT);
    wait_for_answer(kReportSeconds);
  }
  if (!answered) {
    stop_for_good();
    return {{Status::kTimeout,
             format("it hangs: no answer in %.1f s (--timeout sets the limit)", timeout_seconds)},
            {}};
  }
  Outcome outcome;
  if (!receive_message(socket_, outcome, MSG_DONTWAIT)) {
    const int status = stop_for_good();
    const std::optional<SanitizerReport> report = sanitized ? parse_sanitizer_report(errors()) : std::nullopt;
    if (report) return crash(report->fault(), report->summary());
    return cause_of_death(status, out_->tail(), errors());
  }
  if (outcome.fault.kind != Fault::kNone) {
    stop_for_good();
    const bool has_address = outcome.fault.is_access() || outcome.fault.kind == Fault::kStackOverflow;
    return {{Status::kCrash,
             has_address ? describe(outcome.fault, call ? *call : Call()) : as_reply(outcome).verdict.reason},
            outcome};
  }
  // An idle thread pool spins, and would take the cores from the next kernel.
  if (stops_between_calls) kill(process_, SIGSTOP);
  return terms_.lockdown ? distrusted(outcome, started) : as_reply(outcome);
}

// The kernel could have written the reply itself. Its turn ends only when all its threads have stopped.
Reply Worker::distrusted(Outcome outcome, double started) {
  siginfo_t stopped{};
  waitid(P_PID, process_, &stopped, WSTOPPED | WEXITED | WNOWAIT);
  const double elapsed = now() - started;
  outcome.had_threads = terms_.lockdown->threads > 1;
  if (outcome.signature != Signature::kStrided && outcome.signature != Signature::kSquare)
    outcome.signature = Signature::kFull;
  outcome.preempted_share = 0;
  outcome.method = Method::kPlain;  // the rubric decides which checks apply
  if (watches_threads()) overlap_.look(process_);
  Meter::Charge charge{outcome.seconds, 0};
  if (terms_.lockdown->on_cpu)
    charge = meter_.charge(process_, terms_.lockdown->threads, elapsed, overlap_.threads_at_once());
  outcome.cpu_seconds = outcome.seconds = charge.seconds;
  return {as_reply(outcome).verdict, outcome, charge.threads_at_once};
}

}  // namespace lab
