#include "sampler.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <ctime>
#include <numeric>
#include <span>

#include "shared_memory.h"
#include "testcpp/harness/process/signals.h"
#include "testcpp/harness/trial.h"

namespace lab {
namespace {

constexpr int kSamples = 1500, kMicrosecondsBetween = 250;
constexpr double kTimingSeconds = 0.15, kLongCallSeconds = 0.5, kMostSamplingSeconds = 2;

struct Mark {
  std::uintptr_t address;
  std::size_t instruction;
};

struct Sampled {
  std::atomic<int> hits;
  std::uint64_t offset;
};

struct Timed {
  double seconds, cpu_seconds, system_share, page_faults;
  bool subnormals;
  int samples;
};

// The signal's handler can reach only these.
std::vector<Mark> marks;  // in the order of their addresses
Sampled* sampled_instructions;
std::atomic<int> samples_taken;

// Counts the instruction that holds this address, if it is one of the kernel's own.
bool count_hit(std::uintptr_t address) {
  constexpr std::uintptr_t kLongestInstruction = 15;
  const auto next = std::partition_point(marks.begin(), marks.end(),
                                         [&](const Mark& mark) { return mark.address <= address; });
  if (next == marks.begin() || address - next[-1].address >= kLongestInstruction) return false;
  ++sampled_instructions[next[-1].instruction].hits;
  return true;
}

void take_sample(int, siginfo_t*, void* context) {
  ++samples_taken;
  if (count_hit(std::uintptr_t(interrupted_at(context)))) return;
  void* callers[32];
  for (const void* caller : std::span(callers, backtrace(callers, std::size(callers)))) {
    if (count_hit(std::uintptr_t(caller) - 1)) return;
  }
}

void read_marks(const TracedBuild& build) {
  void* library = dlopen(build.marked.c_str(), RTLD_NOW);
  for (int file = 0; file < build.assembly->files(); ++file) {
    const auto* mark = static_cast<const Mark*>(dlsym(library, Assembly::table_name(file).c_str()));
    Dl_info loaded{};
    for (dladdr(mark, &loaded); mark->address != 0; ++mark) {
      marks.push_back(*mark);
      sampled_instructions[mark->instruction].offset = mark->address - std::uintptr_t(loaded.dli_fbase);
    }
  }
  std::sort(marks.begin(), marks.end(), [](const Mark& x, const Mark& y) { return x.address < y.address; });
}

// The clock on the wall is the finer, but its signal goes to the first thread only. The other one's goes to
// whichever thread is running.
class Timer {
 public:
  explicit Timer(bool has_threads) : which_(has_threads ? ITIMER_PROF : ITIMER_REAL) {
    void* first_use_loads_a_library[1];
    backtrace(first_use_loads_a_library, 1);
    struct sigaction sample {};
    sample.sa_flags = SA_SIGINFO | SA_RESTART;
    sample.sa_sigaction = take_sample;
    sigaction(has_threads ? SIGPROF : SIGALRM, &sample, nullptr);
  }

  void run(bool on) const {
    const timeval interval{0, on ? kMicrosecondsBetween : 0};
    const itimerval setting{interval, interval};
    setitimer(which_, &setting, nullptr);
  }

 private:
  decltype(ITIMER_REAL) which_;
};

double cpu_now() { return double(std::clock()) / CLOCKS_PER_SEC; }

rusage usage_now() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage;
}

double system_seconds(const rusage& usage) {
  return double(usage.ru_stime.tv_sec) + 1e-6 * double(usage.ru_stime.tv_usec);
}

// Each turn is long enough for the clocks, and the quickest counts.
Timed time_calls(Worker& worker, Call& call, double duration) {
  Timed timed{HUGE_VAL, HUGE_VAL};
  const rusage before = usage_now();
  const double start = now(), cpu_start = cpu_now();
  double calls = 0;
  std::feclearexcept(FE_UNDERFLOW);
  do {
    const double cpu_before = cpu_now(), repeats = double(call.repeats);
    const Reply reply = worker.run(call, 0);
    if (!reply.verdict.passed()) _exit(1);
    const double seconds = reply.outcome.seconds;
    calls += repeats;
    if (seconds < 0.002) {
      call.repeats *= 2;
      continue;
    }
    timed.cpu_seconds = std::min(timed.cpu_seconds, (cpu_now() - cpu_before) / repeats);
    timed.seconds = std::min(timed.seconds, seconds / repeats);
  } while (now() < start + duration || timed.seconds == HUGE_VAL);
  timed.subnormals = std::fetestexcept(FE_UNDERFLOW);
  const rusage after = usage_now();
  timed.system_share =
      std::min(1.0, (system_seconds(after) - system_seconds(before)) / (cpu_now() - cpu_start));
  timed.page_faults = double(after.ru_minflt - before.ru_minflt) / calls;
  return timed;
}

// In a process of its own, which keeps the kernel's threads and output away from the harness.
Timed sample_calls(const TracedBuild& build, const Problem& problem, bool has_threads, bool sampled) {
  for (FILE* stream : {stdout, stderr}) {
    if (!std::freopen("/dev/null", "w", stream)) _exit(1);
  }
  Arena arena(Reference::room_for_all({}, {problem}));
  Reference reference(arena);
  const Trial trial(problem, reference, problem.seed);
  trial.reset_c();
  Worker worker({build.marked}, arena, {.threads = problem.threads, .in_process = true});
  if (!worker.loading().passed()) _exit(1);
  read_marks(build);
  Call call = trial.call();

  // One call of a slow kernel serves for everything. A quick one's first call is only a warm-up.
  const Timer timer(has_threads);
  timer.run(sampled);
  Timed timed = time_calls(worker, call, 0);
  timer.run(false);
  if (timed.cpu_seconds > kLongCallSeconds) return timed;
  for (const Mark& mark : marks) sampled_instructions[mark.instruction].hits = 0;
  samples_taken = 0;
  timed = time_calls(worker, call, kTimingSeconds);
  timer.run(sampled);
  for (const double start = cpu_now();
       sampled && samples_taken < kSamples && cpu_now() < start + kMostSamplingSeconds;)
    worker.run(call, 0);
  timer.run(false);
  return timed;
}

}  // namespace

Profile profile_call(const TracedBuild& build, const Problem& problem, bool has_threads, bool sampled) {
  const std::size_t count = build.assembly->instructions().size();
  const SharedMemory<Sampled> instructions(count);
  const SharedMemory<Timed> timed;
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    sampled_instructions = instructions.get();
    [&]() noexcept { *timed.get() = sample_calls(build, problem, has_threads, sampled); }();
    timed->samples = samples_taken;
    _exit(0);
  }
  if (int status = 0; child < 0 || waitpid(child, &status, 0) != child || status != 0 || timed->seconds == 0)
    throw Untraceable("it failed at " + problem.shape_text() + " while it was being sampled");

  Profile profile{.seconds = timed->seconds,
                  .cpu_seconds = timed->cpu_seconds,
                  .system_share = timed->system_share,
                  .page_faults = timed->page_faults,
                  .subnormals = timed->subnormals};
  for (const Sampled& instruction : std::span(instructions.get(), count)) {
    profile.shares.push_back(per(instruction.hits, timed->samples));
    profile.offsets.push_back(instruction.offset);
  }
  if (timed->samples > 0)
    profile.outside_share = 1 - std::accumulate(profile.shares.begin(), profile.shares.end(), 0.0);
  return profile;
}

}  // namespace lab
