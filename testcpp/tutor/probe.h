// Runs a failed kernel again and again, each time in a fresh process, and watches what it does.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "source_lines.h"
#include "testcpp/harness/kernels/catalog.h"
#include "testcpp/harness/problem/interface.h"
#include "testcpp/harness/process/access.h"
#include "testcpp/harness/trial.h"

namespace lab {

struct Cell {
  Index i, j;
};

// A matrix that owns its entries.
struct Dense {
  Index rows = 0, cols = 0;
  std::vector<double> entries = {};

  double& operator()(Index i, Index j) { return entries[j * rows + i]; }
  double operator()(Index i, Index j) const { return entries[j * rows + i]; }
  void fill(double value);
};

// A call with inputs of the tutor's choosing, and with no guard pages, so that a kernel that strays still
// finishes. In real precisions only.
struct Experiment {
  // The entries start as small odd integers, with which even floats are exact.
  explicit Experiment(const Problem& problem, std::uint64_t seed = 0);

  const Dense& matrix(Which which) const { return which == kA ? A : which == kB ? B : C; }
  double around(Which which, Index offset) const;  // what lies there, if no entry does
  double at(Which which, Index offset) const;      // the entry, or else that

  Problem problem;
  Call call;  // for the operands' shapes
  Dense A, B, C;
  bool junk_around =
      false;         // around A and B, instead of zeros. Around C is -0.0, which even adding 0 changes
  int scribble = 0;  // if negative, the kernel's memory is kept as it leaves it
  const Experiment* earlier = nullptr;  // made first, in the same process
};

struct Output {
  bool finished = false;  // if not, it crashed or hung, or the problem was too large to try
  Dense C;
  std::vector<Cell> wrong;
  double worst_error = 0;     // over the sum of the terms' sizes
  std::vector<Index> strays;  // offsets from C(0, 0) that changed and are not entries
  Index work_groups = 0;      // if the kernel is an OpenCL rung

  bool right() const { return finished && wrong.empty(); }
  bool has_nan() const {
    return std::any_of(C.entries.begin(), C.entries.end(), [](double x) { return std::isnan(x); });
  }
};

// Whether two of an experiment's numbers differ only by rounding.
bool same(double x, double y);

// A call as the checker makes and judges it.
struct Attempt {
  Verdict verdict;
  Fault fault;
  std::optional<Location> fault_location;
  bool had_threads = false;
  std::size_t result = 0;  // a hash of C, if it was wrong
};

// What the sanitized build shows of a call.
struct Watched {
  std::optional<SanitizerReport> report = {};
  std::optional<Warning> bad_index = {};  // of an array whose size the compiler knows
};

struct OutOfTime {};

class Probe {
 public:
  struct Subject {
    std::vector<std::string> libraries;
    SecondBuild second_build;
    Worker::Terms terms;
    Interface interface;
    bool on_cpu, opencl, simulated;
    double patience;  // seconds, after which a small call counts as a hang
    SourceLines lines;
  };

  Probe(Subject subject, Reference& reference) : subject(std::move(subject)), reference_(reference) {}

  // After the deadline, attempt() and run() throw OutOfTime.
  void allow(double seconds) { deadline_ = now() + seconds; }

  Attempt attempt(const Problem& problem, const std::optional<Problem>& earlier = {});

  // A picture of the wrong entries. Empty if there are none, or too many entries to judge one by one.
  std::string map(const Problem& problem, const std::optional<Problem>& earlier);

  // For a bug that shows only there, every attempt and experiment runs the second build.
  void use_second_build(bool second) { second_ = second; }
  bool uses_second_build() const { return second_; }

  Watched watch(const Problem& problem, const std::optional<Problem>& earlier);

  // Whether C is wrong as the kernel returns, and right a moment later.
  bool comes_right_later(const Problem& problem);

  // What Oclgrind says of an OpenCL kernel. Skipped if it is not installed.
  Verdict simulate(const Problem& problem);

  // Judging costs a product, which an experiment that only reads C can skip.
  Output run(const Experiment& experiment, bool judged = true);
  Output run(const Problem& problem) { return run(Experiment(problem)); }

  // Returns the kernel's process after the call, or -1. The inputs are chosen after that process has started,
  // so it cannot have inherited them.
  pid_t run_and_keep(const Problem& problem, const std::function<void(Experiment&)>& choose_inputs);

  const Subject subject;

 private:
  Worker& start(const Problem& problem, bool guarded, bool watched = false);
  Attempt attempt_in(Worker& worker, const Problem& problem, const std::optional<Problem>& earlier,
                     bool for_map = false);
  double timeout_for(const Problem& problem) const;
  std::optional<Call> call(const Experiment& experiment, Worker& worker);

  Reference& reference_;
  std::unique_ptr<Worker> worker_;
  std::unique_ptr<Trial> trial_;
  double deadline_ = INFINITY;
  bool second_ = false;
  Index work_groups_ = 0;  // of the last experiment
};

}  // namespace lab
