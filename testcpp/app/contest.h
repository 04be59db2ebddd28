// One run of some kernels beside their peers: load, check, time, report.
#pragma once

#include <map>
#include <vector>

#include "csv.h"
#include "testcpp/harness/entrant.h"
#include "testcpp/harness/kernels/machine.h"
#include "testcpp/harness/options.h"
#include "testcpp/harness/reference.h"

namespace lab {

class Contest {
 public:
  // The kernels are already built. All the problems have the same number of threads.
  // Throws UsageError if a library that was asked for by name cannot be loaded.
  Contest(Project& project, const Options& options, const std::vector<Kernel>& kernels,
          const Machine& machine, std::vector<Problem> checks, std::vector<Problem> problems);

  // Throws UsageError if no kernel can run these problems at all.
  void check();

  void print_conditions() const;
  void time_and_report(Csv& csv);

  const std::vector<Entrant>& entrants() const { return entrants_; }
  Reference& reference() { return reference_; }
  bool failed() const;

 private:
  bool is_simulated() const { return entrants_.front().kernel.device == Device::kSimulated; }
  Worker::Terms terms_for(const Kernel& kernel) const;
  void leave_out_peers_if_all_are_slow();
  void check_entrants();
  void check_in_simulator(Entrant& entrant);
  void count_and_report(Csv& csv);
  void go_on_with_whole_tiles(Entrant& entrant);
  void print_checks() const;
  void print_peers() const;
  void diagnose_failures();
  void choose_reference();
  void explain_all(const std::vector<Measurement>& measurements, const Outcome& ceilings);
  void enter(const Kernel& kernel, const Machine& machine);
  void require_a_runner() const;

  Project& project_;
  const Options& options_;
  std::vector<Problem> checks_, problems_;
  int threads_;
  Arena arena_;
  Reference reference_;
  std::vector<Entrant> entrants_;
  std::map<std::string, std::string> handicaps_;  // why each peer that was left out is slow
  std::unique_ptr<Worker> peak_;
  Conditions conditions_;
};

}  // namespace lab
