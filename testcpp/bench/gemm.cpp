#include "gemm.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <set>

#include "testcpp/plugin/text.h"

namespace lab {
namespace {

// Until a kernel's first call is back, it is allowed this few flop/s.
constexpr double kFirstCallRate = 5e7;

// scripts/plot reads these names.
std::string benchmark_name(const Kernel& kernel, const Problem& problem) {
  using std::to_string;
  const std::string shape = join({to_string(problem.m), to_string(problem.n), to_string(problem.k)}, "x") +
                            (problem.batch > 1 ? "@" + to_string(problem.batch) : "");
  return kernel.name + "/" + shape +
         format("/%c/%s/%c%c/threads:%d", static_cast<char>(problem.precision),
                problem.row_major ? "row" : "col", problem.transa, problem.transb, problem.threads);
}

}  // namespace

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): Google Benchmark owns what is registered
GemmBenchmarks::GemmBenchmarks(Project& project, const Options& options, const Group& group, Context& context)
    : options_(options),
      contest_(project, options, group.kernels, group.machine,
               problems_to_check(options, group.device == Device::kCpu), group.problems) {
  for (const Kernel& kernel : group.kernels) {
    if (!kernel.is_optimised())
      throw UsageError(
          kernel.name +
          " was built for debugging, so its speed means nothing; run make again without those flags");
  }
  contest_.check();
  context[group.device == Device::kCpu ? "machine" : "gpu"] = group.machine.name;
  for (const Entrant& entrant : contest_.entrants()) {
    verdicts_[&entrant] = entrant.final_verdict();
    if (entrant.kernel.peer) context["peer " + entrant.kernel.name] = entrant.version();
    if (!entrant.kernel.compiler.empty()) context["built " + entrant.kernel.name] = entrant.kernel.compiler;
    if (entrant.method() != Method::kPlain) context["effective " + entrant.kernel.name] = "2mnk over time";
  }
  std::set<std::string> names;  // a suite may hold a shape twice
  for (const Problem& problem : group.problems) {
    for (const Entrant& entrant : contest_.entrants()) {
      const auto [name, is_new] = names.insert(benchmark_name(entrant.kernel, problem));
      if (!is_new || !entrant.interface.takes(problem)) continue;
      benchmark::RegisterBenchmark(name->c_str(), [&, this](benchmark::State& state) {
        run(state, problem, entrant);
      })->UseManualTime();
    }
  }
}
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)

bool GemmBenchmarks::failed() const {
  return contest_.failed() || std::any_of(verdicts_.begin(), verdicts_.end(), [](const auto& entry) {
           return !entry.first->kernel.peer && is_failure(entry.second.status);
         });
}

// Returns the seconds of the timed calls, whose result is checked.
double GemmBenchmarks::turn(const Problem& problem, const Entrant& entrant, Index warm_ups, Index repeats) {
  if (!verdicts_[&entrant].passed()) return 0;
  double& call_seconds = call_seconds_[&entrant];
  const double allowed = call_seconds > 0 ? 10 * call_seconds : problem.flops() / kFirstCallRate;
  const Reply reply = trial_->run(*entrant.worker, warm_ups, repeats,
                                  options_.timeout + allowed * double(warm_ups + repeats));
  verdicts_[&entrant] = reply.verdict;
  const double seconds = std::max(reply.outcome.seconds, 1e-9);
  call_seconds = seconds / double(repeats);
  return seconds;
}

void GemmBenchmarks::run(benchmark::State& state, const Problem& problem, const Entrant& entrant) {
  if (laid_out_ != &problem) {
    trial_.emplace(problem, contest_.reference());
    laid_out_ = &problem;
    call_seconds_.clear();
  }
  if (!call_seconds_.contains(&entrant)) turn(problem, entrant, 0, 1);  // pays for the page faults

  // Many calls to a turn, with a quarter as many again to warm up: waking the process costs more than a
  // small product does.
  const Index longest_turn = std::max<Index>(most_checkable_calls(problem) / 2, 1);
  const Verdict& verdict = verdicts_[&entrant];
  // Also after a failure: Google Benchmark aborts if one repetition has fewer iterations than another.
  while (state.KeepRunningBatch(state.max_iterations)) {
    state.PauseTiming();  // this process only checks
    for (Index left = state.max_iterations; left > 0 && verdict.passed(); left -= longest_turn) {
      const Index repeats = std::min(left, longest_turn);
      state.SetIterationTime(turn(problem, entrant, repeats / 4, repeats));
    }
    state.ResumeTiming();
  }
  if (verdict.passed()) {
    state.counters["FLOP/s"] = {problem.flops(), benchmark::Counter::kIsIterationInvariantRate};
  } else {
    state.SkipWithError((name_of(verdict.status) + (": " + join(split(verdict.text(), '\n'), " "))).c_str());
  }
}

}  // namespace lab
