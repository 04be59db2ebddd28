// A kernel that is taking part in a run, and what has been measured of it.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "catalog.h"
#include "interface.h"
#include "testcpp/tutor/findings.h"
#include "worker.h"

namespace lab {

struct Entrant {
  Kernel kernel;
  std::unique_ptr<Worker> worker;
  Verdict verdict;  // once it is not a pass, the kernel runs no more
  bool uses_threads = false;
  bool known_fast = false;  // too fast ever to need a narrowed problem
  Interface interface = {};
  std::optional<Diagnosis> diagnosis = {};  // of a verdict that is a failure
  std::optional<PartVerdicts> parts = {};   // if it has any

  bool failed() const { return is_failure(verdict.status) || (parts && parts->failed()); }
  Method method() const { return worker ? worker->method() : Method::kPlain; }
  std::string version() const { return worker ? worker->version() : ""; }
};

// One kernel on one problem.
struct Result {
  Status status = Status::kPass;
  Index timed_n = 0;  // the columns it was timed on: all of them, unless the status is kPartial
  Index samples = 0;  // 0 if it was not timed, and then the rest mean nothing
  double seconds = 0, flops_rate = 0;  // medians
  double spread = 0;                   // half the interquartile range, over the median
  double copy_seconds = 0;             // on a GPU; not part of `seconds`
};

// Every entrant on one problem.
struct Heat {
  Problem problem;
  std::vector<Result> results;  // in the entrants' order
  double peak_flops = 0;        // measured between their turns, since a processor's clock drifts
  double floor_seconds = 0;  // on a GPU: the longer of the flops at that peak and the bytes at a copy's speed
};

}  // namespace lab
