// A kernel that is taking part in a run, and what has been measured of it.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "findings.h"
#include "gpu_counts.h"
#include "testcpp/harness/kernels/catalog.h"
#include "testcpp/harness/problem/interface.h"
#include "testcpp/harness/process/worker.h"

namespace lab {

// How far the checks went.
struct Checked {
  Index cases = 0, in_second_build = 0;
  std::vector<Problem> too_slow = {};  // the cases that were left out
  std::vector<Problem> earlier = {};   // the first case and the last that it passed, which may leave traces
};

struct Entrant {
  Kernel kernel;
  std::unique_ptr<Worker> worker;
  Verdict verdict;  // once it is not a pass, the kernel runs no more
  bool uses_threads = false;
  bool known_fast = false;  // too fast ever to need a narrowed problem
  Interface interface = {};
  Checked checked = {};
  bool only_second_build_failed = false;
  std::optional<Reply> second_failure = {};  // of its second build
  std::optional<Diagnosis> diagnosis = {};   // of the first failure
  std::optional<PartVerdicts> parts = {};    // if it has any

  std::optional<Caught> caught = {};     // what the simulator blames for the verdict
  std::optional<GpuCounts> counts = {};  // by the simulator, on the last shape
  std::string why_not_simulated = {};    // of a kernel on a device, if its races went unchecked

  // A kernel that is right on whole tiles only has failed, but runs on. `verdict` is then about those tiles.
  std::optional<Verdict> failed_contract = {};

  const Verdict& final_verdict() const { return failed_contract ? *failed_contract : verdict; }
  bool failed() const { return is_failure(final_verdict().status) || (parts && parts->failed()); }
  Method method() const { return worker ? worker->method() : Method::kPlain; }
  std::string version() const { return worker ? worker->version() : ""; }
};

// Why a kernel that ran rightly has no figures.
enum class Withheld { kNo, kBusy, kUnoptimised };

// One kernel on one problem.
struct Result {
  Status status = Status::kPass;
  Index timed_n = 0;  // the columns it was timed on: all of them, unless the status is kPartial
  Index samples = 0;  // 0 if it was not timed, and then the rest mean nothing
  double seconds = 0, flops_rate = 0;  // medians
  double spread = 0;                   // half the interquartile range, over the median
  double copy_seconds = 0;             // on a GPU; not part of `seconds`
  double threads_at_once = 0;          // under --untrusted, in its best turn
  Withheld withheld = Withheld::kNo;
  std::optional<GpuCounts> counts = {};  // in place of all that, in the simulator
};

// Every entrant on one problem.
struct Measurement {
  Problem problem;
  std::vector<Result> results;  // in the entrants' order
  double peak_flops = 0;        // measured between their turns, since a processor's clock drifts
  double floor_seconds = 0;  // on a GPU: the longer of the flops at that peak and the bytes at a copy's speed
};

}  // namespace lab
