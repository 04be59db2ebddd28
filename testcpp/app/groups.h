// From the command line to what is run: the kernels, peers and problems of each kind of device.
#pragma once

#include <vector>

#include "testcpp/harness/kernels/machine.h"
#include "testcpp/harness/options.h"

namespace lab {

// The kernels of one kind of device, followed by their peers.
struct Group {
  Device device;
  std::vector<Kernel> kernels;
  std::vector<Problem> problems;
  Machine machine = {};
};

// These throw UsageError. All but the last are quick, and build nothing.
std::vector<Problem> problems_to_check(const Options& options, bool on_cpu = true);
std::vector<Problem> problems_to_check_simulated(const Options& options);
std::vector<Problem> problems_to_time(const Options& options, bool on_cpu);
std::vector<Problem> problems_to_count(const Options& options);  // in the simulator
std::vector<Group> make_groups(const Project& project, const Options& options, bool may_simulate = false);

// The one that was asked for, or else single on a device that has no doubles.
Precision precision_of(const Group& group, const Options& options);

// Finds each group's machine and builds its kernels.
void prepare(Project& project, const Options& options, std::vector<Group>& groups);

}  // namespace lab
