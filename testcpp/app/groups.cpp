#include "groups.h"

#include <gemmlab/cpus.h>

#include <algorithm>

#include "testcpp/explain/explain.h"
#include "testcpp/harness/checks.h"
#include "testcpp/harness/kernels/declared.h"
#include "testcpp/harness/memory_limit.h"
#include "testcpp/harness/problem/random.h"
#include "testcpp/harness/problem/sizes.h"
#include "testcpp/harness/problem/suites.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

// On a CPU: in L1, in L2, and beyond, which is what steps 1, 2 and 3 are about.
// On a GPU: too few tiles to fill the card, an awkward number, and plenty.
const char* default_sizes(bool on_cpu) { return on_cpu ? "48,200,1024" : "768,1500,4096"; }

}  // namespace

std::vector<Problem> problems_to_time(const Options& options, bool on_cpu) {
  std::vector<Problem> problems = options.sizes;
  for (const std::string& name : options.suites) {
    for (const Problem& problem : make_suite(name, options.seed, !on_cpu)) problems.push_back(problem);
  }
  if (problems.empty() && !options.check_only) {
    problems = parse_sizes(default_sizes(on_cpu));
    if (options.explain) problems = {problems.back()};
  }
  Random random(~options.seed);
  for (Problem& problem : problems) {
    problem = options.fixed.applied_to(problem);
    problem.beta = options.beta;
    problem.seed = random.bits();
    require_memory_for(problem);
  }
  return problems;
}

namespace {

Machine machine_for(Project& project, const Options& options, const Group& group) try {
  if (group.device == Device::kCpu && options.check_only)
    return {gemmlab::processor_name()};  // no peak is needed
  return find_machine(project, group.device, options.in_process);
} catch (const UsageError&) {
  for (const Kernel& kernel : group.kernels) {
    if (options.explain && !kernel.peer && group.device != Device::kOpenCl && project.has("nvcc"))
      explain_without_card(kernel, project);
  }
  throw;
}

}  // namespace

std::vector<Problem> problems_to_check(const Options& options, bool on_cpu) {
  if (options.cases.empty()) {
    std::vector<Problem> checks = options.simulated ? make_few_checks(options.fixed, options.seed)
                                                    : make_checks(options.fixed, options.seed, on_cpu);
    if (options.allow_strassen)
      std::erase_if(checks, [](const Problem& check) { return check.values == Values::kBadlyScaled; });
    return checks;
  }
  std::vector<Problem> cases;
  for (const Problem& problem : options.cases)
    require_memory_for(cases.emplace_back(options.fixed.applied_to(problem)));
  return cases;
}

std::vector<Group> make_groups(const Project& project, const Options& options) {
  std::vector<Kernel> kernels = select_kernels(project, options.kernels);
  add_sources(kernels, options.with, options.includes, options.macros);
  const std::vector<Kernel> peers = select_peers(project, options.peers);
  const auto is_used = [&](Device device) {
    return std::any_of(kernels.begin(), kernels.end(),
                       [&](const Kernel& kernel) { return kernel.device == device; });
  };
  std::vector<Group> groups;
  for (const Device device : {Device::kCpu, Device::kCuda, Device::kCudaFromHost, Device::kOpenCl}) {
    if (!is_used(device)) continue;
    Group& group = groups.emplace_back(
        Group{device, {}, problems_to_time(options, device == Device::kCpu || device == Device::kOpenCl)});
    for (const Kernel& kernel : kernels) {
      if (kernel.device == device) group.kernels.push_back(kernel);
    }
    for (const Kernel& peer : peers) {
      const bool named_across_devices = !options.peers.empty() && !is_used(peer.device);
      if (options.check_only || (peer.device != device && !named_across_devices)) continue;
      if (options.peers.empty() && peer.device == Device::kOpenCl && !project.has("clblast")) continue;
      group.kernels.push_back(peer);
    }
  }
  return groups;
}

void prepare(Project& project, const Options& options, std::vector<Group>& groups) {
  for (Group& group : groups) group.machine = machine_for(project, options, group);
  for (Group& group : groups) {
    // An OpenCL device may turn out to be a GPU.
    if (group.device == Device::kOpenCl) group.problems = problems_to_time(options, group.machine.is_cpu);
    for (Kernel& kernel : group.kernels) {
      if (!options.untrusted) use_tuning_file(kernel, group.machine.name, options.fixed.precision);
    }
    const bool sanitized_too = !options.untrusted && !options.in_process && !project.is_sanitized();
    build_kernels(project, group.kernels, sanitized_too);
  }
}

}  // namespace lab
