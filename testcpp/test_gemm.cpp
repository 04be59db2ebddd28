// ./test_gemm: checks kernels and times them. docs/test_gemm.md is its manual.
#include <gemmlab/cpus.h>

#include <algorithm>
#include <cstdio>

#include "harness/checks.h"
#include "harness/contest.h"
#include "harness/progress.h"
#include "harness/random.h"
#include "harness/sizes.h"
#include "harness/suites.h"
#include "harness/text.h"

namespace lab {
namespace {

// On a CPU: in L1, in L2, and beyond, which is what steps 1, 2 and 3 are about.
// On a GPU: too few tiles to fill the card, an awkward number, and plenty.
const char* default_sizes(Device device) { return device == Device::kCpu ? "48,200,1024" : "768,1500,4096"; }

std::vector<Problem> problems_to_time(const Options& options, Device device) {
  std::vector<Problem> problems = options.sizes;
  for (const std::string& name : options.suites) {
    for (const Problem& problem : make_suite(name, options.seed, device != Device::kCpu))
      problems.push_back(problem);
  }
  if (problems.empty() && !options.check_only) problems = parse_sizes(default_sizes(device));
  Random random(~options.seed);
  for (Problem& problem : problems) {
    problem = options.fixed.applied_to(problem);
    problem.beta = options.beta;
    problem.seed = random.bits();
    require_memory_for(problem);
  }
  return problems;
}

// The kernels of one kind of device, followed by their peers.
struct Group {
  Device device;
  std::vector<Kernel> kernels;
  std::vector<Problem> problems;
  Machine machine = {};
};

std::vector<Group> make_groups(const Project& project, const Options& options) {
  const std::vector<Kernel> kernels = select_kernels(project, options.kernels),
                            peers = select_peers(project, options.peers);
  const auto is_used = [&](Device device) {
    return std::any_of(kernels.begin(), kernels.end(),
                       [&](const Kernel& kernel) { return kernel.device == device; });
  };
  std::vector<Group> groups;
  for (const Device device : {Device::kCpu, Device::kCuda, Device::kCudaFromHost}) {
    if (!is_used(device)) continue;
    Group& group = groups.emplace_back(Group{device, {}, problems_to_time(options, device)});
    for (const Kernel& kernel : kernels) {
      if (kernel.device == device) group.kernels.push_back(kernel);
    }
    for (const Kernel& peer : peers) {
      const bool named_across_devices = !options.peers.empty() && !is_used(peer.device);
      if (!options.check_only && (peer.device == device || named_across_devices))
        group.kernels.push_back(peer);
    }
  }
  return groups;
}

// Gives each source file its plug-in.
void build(Project& project, std::vector<Kernel>& kernels) {
  std::vector<std::filesystem::path> sources;
  for (const Kernel& kernel : kernels) {
    if (!kernel.source.empty()) sources.push_back(kernel.source);
  }
  const std::vector<std::filesystem::path> plug_ins = project.build(sources);
  auto plug_in = plug_ins.begin();
  for (Kernel& kernel : kernels) {
    if (kernel.source.empty()) continue;
    if (!plug_in->empty()) kernel.libraries = {*plug_in};
    kernel.compiler = Project::compiler_of(*plug_in++);
  }
}

// The kernels that use threads, the rung before them for comparison, and the peers. Empty if there are none.
std::vector<Kernel> threaded_kernels(const std::vector<Entrant>& entrants) {
  const auto threaded = [](const Entrant& entrant) {
    return entrant.uses_threads && entrant.verdict.passed();
  };
  const auto first = std::find_if(entrants.begin(), entrants.end(), threaded);
  std::vector<Kernel> kernels;
  for (auto entrant = entrants.begin(); entrant != entrants.end() && first != entrants.end(); ++entrant) {
    const bool wanted = entrant->uses_threads || entrant->kernel.peer || entrant + 1 == first;
    if (wanted && entrant->verdict.passed()) kernels.push_back(entrant->kernel);
  }
  return kernels;
}

// Returns whether a kernel failed.
bool run_group(const Project& project, const Options& options, const Group& group, Csv& csv) {
  std::optional<Contest> contest;
  contest.emplace(project, options, group.kernels, group.machine, make_checks(options.fixed, options.seed),
                  group.problems);
  contest->check();
  contest->print_conditions();
  contest->time_and_report(csv);
  const bool failed = contest->failed();

  // The default run ends on all the cores, so that the rungs that use threads can show it.
  const bool default_run = !options.names_shapes() && !options.fixed.threads && !options.check_only;
  const std::vector<Kernel> threaded = threaded_kernels(contest->entrants());
  if (!default_run || threaded.empty() || gemmlab::usable_cpus() == 1) return failed;
  Problem largest = group.problems.back();
  largest.threads = gemmlab::usable_cpus();
  contest.emplace(project, options, threaded, group.machine, std::vector<Problem>(), std::vector{largest});
  contest->time_and_report(csv);
  return failed || contest->failed();
}

int run(const Options& options, const char* program) {
  Project project(program);
  if (options.list) {
    for (const Kernel& rung : all_rungs(project)) {
      std::printf("%-20s %s\n", rung.name.c_str(), rung.source.lexically_relative(project.root()).c_str());
    }
    return 0;
  }
  std::vector<Group> groups = make_groups(project, options);
  Csv csv(options.csv);
  for (Group& group : groups) group.machine = find_machine(project, group.device, options.in_process);
  for (Group& group : groups) build(project, group.kernels);
  bool failed = false;
  for (const Group& group : groups) {
    if (&group != groups.data()) std::puts("");
    failed = run_group(project, options, group, csv) || failed;
  }
  return failed ? 1 : 0;
}

}  // namespace
}  // namespace lab

int main(int argc, char** argv) {
  try {
    const lab::Options options = lab::parse_options(argc, argv);
    if (!options.help) return lab::run(options, argv[0]);
    std::fputs(lab::usage().c_str(), stdout);
    return 0;
  } catch (const std::exception& error) {
    lab::show_progress("");
    std::fprintf(stderr, "test_gemm: %s\n", error.what());
    return 2;
  }
}
