#include "tracer.h"

#include <csignal>
#include <fstream>
#include <random>
#include <sstream>
#include <thread>

#include "counter.h"
#include "shared_memory.h"
#include "testcpp/harness/trial.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

// A vectorised product of size 1024 makes fewer records than this, and takes a second or two. A call that is
// on course to make more is cut short as soon as that is plain.
constexpr double kMostRecords = 1.5e8, kRecordsToTell = 3e7, kLeastCovered = 0.01;

// A busy machine slows the tracing, so a hang is told by the records: there are none, or far too many.
constexpr double kMostSilentSeconds = 30, kMostRecordsForEachFlop = 50, kLongestTimeout = 600;

// Reads the logs while the kernel writes them.
class Listener {
 public:
  enum Ending { kReturned, kCutShort, kHung };

  Listener(Logs& logs, Counter& counter, double flops, const TraceTerms& terms)
      : logs_(logs),
        counter_(counter),
        flops_(flops),
        to_the_end_(terms.untrusted),
        patience_(terms.patience) {}

  // Runs `call` meanwhile, and ends it if need be by killing the process.
  template <class Run>
  Ending listen_to(const Run& call, pid_t process) {
    std::atomic<bool> returned = false;
    Ending ending = kReturned;
    records_ = 0;
    std::thread reader([&] {
      for (double heard = now(); !returned && (ending = ending_after(now() - heard)) == kReturned;) {
        if (read_logs()) {
          heard = now();
        } else {
          std::this_thread::sleep_for(std::chrono::microseconds(100));
        }
      }
      if (ending != kReturned) kill(process, SIGKILL);
    });
    call();
    returned = true;
    reader.join();
    read_logs();
    return ending;
  }

 private:
  Ending ending_after(double silent_seconds) const {
    if (silent_seconds > kMostSilentSeconds || records_ > kRecordsToTell + kMostRecordsForEachFlop * flops_)
      return kHung;
    const double covered = 2 * counter_.products() / flops_;
    const double allowed =
        covered < kLeastCovered ? kMostRecords : std::max(kRecordsToTell, covered * kMostRecords);
    return records_ > patience_ * allowed && !to_the_end_ ? kCutShort : kReturned;
  }

  // Returns whether there was anything to read.
  bool read_logs() {
    const double before = records_;
    for (int index = 0; index < std::min<int>(logs_.used, Logs::kMostThreads); ++index) {
      Log& log = logs_.logs[index];
      const bool ended = log.state == Log::kEnded;
      std::uint64_t read = log.read;
      for (std::uint64_t left = std::min(log.written - read, Log::kRecords); left > 0;) {
        const std::uint64_t start = read % Log::kRecords,
                            count = std::min({left, Log::kRecords - start, Log::kRecords / 4});
        counter_.count(index, log.records + start, log.records + start + count);
        log.read = read += count;
        left -= count;
        records_ += double(count);
      }
      if (!ended) continue;
      counter_.end_thread(index);
      log.state = Log::kFree;
    }
    return records_ > before;
  }

  Logs& logs_;
  Counter& counter_;
  double flops_;
  bool to_the_end_;
  double patience_;
  double records_ = 0;
};

std::string why_it_did_not_build(const Project& project) {
  for (const std::string& message : project.kept_messages()) {
    if (message.starts_with("add_probes: ")) return message.substr(message.find(' ') + 1);
  }
  const std::vector<std::string> messages = project.kept_messages();
  return "it does not build with probes" + (messages.empty() ? "" : ": " + messages.front());
}

}  // namespace

TracedBuild build_traced(const Kernel& kernel, Project& project) {
  TracedBuild build;
  if (kernel.source.empty()) {
    build.probed = kernel.libraries.front() + ".traced";
  } else {
    if (project.is_sanitized()) throw Untraceable("a sanitizer's accesses would be counted as the kernel's");
    const std::filesystem::path built = project.build_afresh(kernel.sources(), "sampled-kernel");
    if (built.empty()) throw Untraceable(why_it_did_not_build(project));
    build = {built, built.parent_path() / "marked.so"};
  }
  std::ostringstream text;
  if (!(text << std::ifstream(build.probed + ".s").rdbuf())) throw Untraceable("it has no source file");
  build.assembly = std::make_shared<Assembly>(text.str());
  return build;
}

Trace trace_call(const TracedBuild& build, Problem problem, const TraceTerms& terms) {
  Trace trace{build.assembly, problem, terms.caches};
  Arena arena(Reference::room_for_all({}, {problem}));
  // explain.so has its own copy of the harness, with no host. So the Worker is a plain fork, and inherits
  // these.
  const SharedMemory<Logs> logs;
  Worker worker(
      {build.probed}, arena,
      {.threads = problem.threads,
       .environment = {{kLogsVariable, format("%p", static_cast<void*>(logs.get()))}},
       .lockdown = terms.untrusted ? std::optional(Lockdown{true, problem.threads}) : std::nullopt});
  if (!worker.loading().passed())
    throw Untraceable("it does not load with probes: " + worker.loading().reason);

  // These are drawn after the fork, so that the kernel cannot know them.
  std::random_device secrets;
  if (terms.untrusted) problem.seed = secrets();
  Reference reference(arena);
  const Trial trial(problem, reference, secrets());

  Counter counter(*build.assembly, trial.call(), terms.caches);
  Listener listener(*logs.get(), counter, problem.flops(), terms);
  const auto call = [&] { trace.verdict = trial.run(worker, 0, 1, kLongestTimeout).verdict; };
  Listener::Ending ending = listener.listen_to(call, worker.process());
  if (terms.warm && ending == Listener::kReturned && trace.verdict.passed()) {
    counter.forget_counts();
    ending = listener.listen_to(call, worker.process());
  }
  trace.complete = ending == Listener::kReturned;
  if (ending == Listener::kCutShort) trace.verdict = {};
  if (ending == Listener::kHung) trace.verdict = {Status::kTimeout, "it hangs when it is traced"};
  counter.fill_in(trace);
  return trace;
}

}  // namespace lab
