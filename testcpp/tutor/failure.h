// A failure, made as small and plain as it can be.
#pragma once

#include "formula.h"
#include "probe.h"
#include "whole_tiles.h"

namespace lab {

struct Failure {
  Problem problem;
  Attempt seen;
  std::optional<Problem> earlier = {};  // a call that must come first, in the same process
  bool reproduced = false;
  bool varies = false;  // from run to run, on the same inputs
  bool uses_threads = false;
  std::vector<Problem> earlier_checks = {};    // that it had passed in the same process
  std::optional<WholeTiles> whole_tiles = {};  // if it fails on partial tiles alone
  Watched watched = {};                        // on the smallest case
  std::optional<Formula> formula = {};         // of its first wrong entry

  // Shrinking may have found another bug, which whole tiles do not cure.
  bool is_at_partial_tile() const { return whole_tiles && !whole_tiles->interface.takes(problem); }
  bool is_steady() const { return !varies && problem.threads == 1; }
  bool allows_experiments() const {
    const bool real = problem.precision == Precision::kDouble || problem.precision == Precision::kSingle;
    return reproduced && real && seen.verdict.status != Status::kTimeout;
  }

  // Then its report already names the lines, and experiments on the simulator would be slow.
  bool found_by_oclgrind() const { return seen.verdict.reason.starts_with("Oclgrind: "); }
};

// `failure` is kept up to date, so it holds the best so far when the probe runs out of time.
void shrink(Failure& failure, Probe& probe, const Fixed& fixed);

}  // namespace lab
