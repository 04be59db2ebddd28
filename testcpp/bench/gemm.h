// The GEMM benchmarks: one for each problem and kernel.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "testcpp/app/contest.h"
#include "testcpp/app/groups.h"
#include "testcpp/harness/trial.h"

namespace benchmark {
class State;
}

namespace lab {

// The conditions of the run, for the head of the output.
using Context = std::map<std::string, std::string>;

// Google Benchmark chooses how many calls to time. They run, as in ./test_gemm, in the kernel's own process,
// which reads the clock itself and is stopped between turns, so that no idle thread pool slows a rival.
class GemmBenchmarks {
 public:
  // Loads the group's kernels, checks them, and registers their benchmarks. The arguments must outlive it.
  GemmBenchmarks(Project& project, const Options& options, const Group& group, Context& context);

  // Whether a kernel failed. A peer's failure does not count.
  bool failed() const;

 private:
  void run(benchmark::State& state, const Problem& problem, const Entrant& entrant);
  double turn(const Problem& problem, const Entrant& entrant, Index warm_ups, Index repeats);

  const Options& options_;
  Contest contest_;
  std::map<const Entrant*, Verdict> verdicts_;

  // The arena holds one problem at a time.
  const Problem* laid_out_ = nullptr;
  std::optional<Trial> trial_;
  std::map<const Entrant*, double> call_seconds_;  // of those that have run it
};

}  // namespace lab
