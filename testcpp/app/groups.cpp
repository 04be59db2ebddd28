#include "groups.h"

#include <gemmlab/cpus.h>

#include <algorithm>

#include "simulation.h"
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

// Two of the largest usual tiles each way.
constexpr char kDefaultSimulatedSize[] = "256";

std::vector<Problem> shapes_asked_for(const Options& options, bool on_cpu, const char* by_default) {
  std::vector<Problem> problems = options.sizes;
  for (const std::string& name : options.suites) {
    for (const Problem& problem : make_suite(name, options.seed, !on_cpu)) problems.push_back(problem);
  }
  if (problems.empty() && !options.check_only) {
    problems = parse_sizes(by_default);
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

Machine machine_for(Project& project, const Options& options, const Group& group) {
  if (group.device == Device::kSimulated) {
    if (project.is_sanitized())
      throw UsageError("the simulator does its own checks, and cannot run in a sanitized build");
    return {kSimulatedGpu, "", false};
  }
  if (group.device == Device::kCpu && options.check_only)
    return {gemmlab::processor_name()};  // no peak is needed
  // A plug-in that is only checked needs no nvcc and no peak, and can name its card itself.
  if (const Kernel& first = group.kernels.front(); group.device == Device::kCuda && options.check_only &&
                                                   !options.untrusted && !options.in_process &&
                                                   first.source.empty()) {
    Arena unused(RegionSizes{});
    return {Worker(first.libraries, unused, {}).device(), "", false};
  }
  return find_machine(project, group.device, options.in_process);
}

// A plug-in that nvcc built stays on the card, so what must be timed there never runs in the simulator.
void move_to_simulator(std::vector<Kernel>& kernels, const Project& project, const Options& options) {
  const auto is_cuda_source = [](const Kernel& kernel) {
    return kernel.can_be_simulated() && !kernel.is_opencl();
  };
  const bool lacks_card = !options.simulate && std::any_of(kernels.begin(), kernels.end(), is_cuda_source) &&
                          !project.has("cuda-card");
  for (Kernel& kernel : kernels) {
    if (options.simulate ? kernel.can_be_simulated() : lacks_card && is_cuda_source(kernel))
      kernel.device = Device::kSimulated;
  }
  std::erase_if(kernels, [&](const Kernel& kernel) {
    const bool needs_device = options.simulate && kernel.device == Device::kOpenCl;
    if (needs_device)
      std::printf("%s is left out: the simulator takes only .cu and .cl files.\n", kernel.name.c_str());
    return needs_device;
  });
}

std::vector<Problem> without_what_strassen_fails(std::vector<Problem> checks, const Options& options) {
  if (options.allow_strassen)
    std::erase_if(checks, [](const Problem& check) { return check.values == Values::kBadlyScaled; });
  return checks;
}

}  // namespace

std::vector<Problem> problems_to_time(const Options& options, bool on_cpu) {
  return shapes_asked_for(options, on_cpu, default_sizes(on_cpu));
}

std::vector<Problem> problems_to_count(const Options& options) {
  const std::vector<Problem> problems = shapes_asked_for(options, true, kDefaultSimulatedSize);
  std::for_each(problems.begin(), problems.end(), require_small_enough_to_simulate);
  return problems;
}

std::vector<Problem> problems_to_check_simulated(const Options& options) {
  if (options.cases.empty())
    return without_what_strassen_fails(make_simulator_checks(options.fixed, options.seed), options);
  const std::vector<Problem> cases = problems_to_check(options);
  std::for_each(cases.begin(), cases.end(), require_small_enough_to_simulate);
  return cases;
}

std::vector<Problem> problems_to_check(const Options& options, bool on_cpu) {
  if (options.cases.empty()) {
    return without_what_strassen_fails(options.oclgrind ? make_few_checks(options.fixed, options.seed)
                                                        : make_checks(options.fixed, options.seed, on_cpu),
                                       options);
  }
  std::vector<Problem> cases;
  for (const Problem& problem : options.cases)
    require_memory_for(cases.emplace_back(options.fixed.applied_to(problem)));
  return cases;
}

std::vector<Group> make_groups(const Project& project, const Options& options, bool may_simulate) {
  std::vector<Kernel> kernels = select_kernels(project, options.kernels);
  add_sources(kernels, options.with, options.includes, options.macros);
  if (may_simulate) move_to_simulator(kernels, project, options);
  const std::vector<Kernel> peers = select_peers(project, options.peers);
  const auto is_used = [&](Device device) {
    return std::any_of(kernels.begin(), kernels.end(),
                       [&](const Kernel& kernel) { return kernel.device == device; });
  };
  if (!may_simulate && (options.simulate || is_used(Device::kSimulated)))
    throw UsageError("the simulator has no speed to measure");
  if (options.simulate && !is_used(Device::kSimulated))
    throw UsageError("--simulate needs a KERNEL that is a .cu or a .cl file");
  std::vector<Group> groups;
  for (const Device device :
       {Device::kCpu, Device::kCuda, Device::kCudaFromHost, Device::kOpenCl, Device::kSimulated}) {
    if (!is_used(device)) continue;
    const bool simulated = device == Device::kSimulated,
               on_cpu = device == Device::kCpu || device == Device::kOpenCl;
    Group& group = groups.emplace_back(
        Group{device, {}, simulated ? problems_to_count(options) : problems_to_time(options, on_cpu)});
    for (const Kernel& kernel : kernels) {
      if (kernel.device == device) group.kernels.push_back(kernel);
    }
    for (const Kernel& peer : peers) {
      const bool named_across_devices = !options.peers.empty() && !is_used(peer.device);
      if (options.check_only || simulated || (peer.device != device && !named_across_devices)) continue;
      if (options.peers.empty() && peer.device == Device::kOpenCl && !project.has("clblast")) continue;
      group.kernels.push_back(peer);
    }
  }
  return groups;
}

Precision precision_of(const Group& group, const Options& options) {
  return group.machine.only_single && !options.names_precision && !options.untrusted
             ? Precision::kSingle
             : options.fixed.precision;
}

void prepare(Project& project, const Options& options, std::vector<Group>& groups) {
  for (Group& group : groups) group.machine = machine_for(project, options, group);
  for (Group& group : groups) {
    // An OpenCL device may turn out to be a GPU.
    if (group.device == Device::kOpenCl) group.problems = problems_to_time(options, group.machine.is_cpu);
    for (Kernel& kernel : group.kernels) {
      if (!options.untrusted) use_tuning_file(kernel, group.machine.name, precision_of(group, options));
    }
    const bool sanitized_too = !options.untrusted && !options.in_process && !project.is_sanitized();
    // An OpenCL kernel's precision is fixed when it is built for the simulator.
    setenv("PRECISION", std::string(1, static_cast<char>(precision_of(group, options))).c_str(), 1);
    ask_library_for(options.fixed.precision);
    build_kernels(project, group.kernels, sanitized_too);
    if (!options.in_process && !options.oclgrind && !project.is_sanitized())
      build_simulations(project, group.kernels);
  }
}

}  // namespace lab
