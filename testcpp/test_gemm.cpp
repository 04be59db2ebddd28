// ./test_gemm: checks kernels and times them. docs/test_gemm.md is its manual.
#include <gemmlab/cpus.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "app/command_line.h"
#include "app/contest.h"
#include "app/counts_file.h"
#include "app/debug.h"
#include "app/groups.h"
#include "app/output.h"
#include "harness/process/host.h"
#include "harness/progress.h"
#include "plugin/text.h"

namespace lab {
namespace {

// The kernels that use threads, the rung before them for comparison, and the peers. Empty if there are none.
std::vector<Kernel> threaded_kernels(const std::vector<Entrant>& entrants) {
  const auto threaded = [](const Entrant& entrant) { return entrant.uses_threads && !entrant.failed(); };
  const auto first = std::find_if(entrants.begin(), entrants.end(), threaded);
  std::vector<Kernel> kernels;
  for (auto entrant = entrants.begin(); entrant != entrants.end() && first != entrants.end(); ++entrant) {
    const bool wanted = entrant->uses_threads || entrant->kernel.peer || entrant + 1 == first;
    if (wanted && entrant->final_verdict().passed()) kernels.push_back(entrant->kernel);
  }
  return kernels;
}

bool all_take_only_floats(const Options& options, const Group& group) {
  if (options.names_precision || options.untrusted || options.in_process || group.device == Device::kOpenCl)
    return false;
  Arena unused(RegionSizes{});
  return std::all_of(group.kernels.begin(), group.kernels.end(), [&](const Kernel& kernel) {
    return kernel.peer || Worker(kernel.libraries, unused, {}).only_single();
  });
}

// Kernels that all take floats are checked as such, unless the user named a precision.
void adopt_single_precision(Options& options, Group& group) {
  options.fixed.precision =
      all_take_only_floats(options, group) ? Precision::kSingle : precision_of(group, options);
  for (Problem& problem : group.problems) problem = options.fixed.applied_to(problem);
}

// Returns whether a kernel failed.
bool run_group(Project& project, Options options, Group group, Csv& csv, CountsFile& counts) {
  adopt_single_precision(options, group);
  std::optional<Contest> contest;
  contest.emplace(project, options, group.kernels, group.machine,
                  group.device == Device::kSimulated
                      ? problems_to_check_simulated(options)
                      : problems_to_check(options, group.device == Device::kCpu),
                  group.problems);
  contest->check();
  contest->print_conditions();
  contest->time_and_report(csv);
  counts.add(contest->entrants(), group.problems);
  const bool failed = contest->failed();
  const Entrant& first = contest->entrants().front();
  if (options.debug && first.verdict.status != Status::kBuildError) open_debugger(first, options, project);

  // The default run ends on all the cores, so that the rungs that use threads can show it.
  const bool default_run =
      !options.names_shapes() && !options.fixed.threads && !options.check_only && !options.explain;
  const std::vector<Kernel> threaded = threaded_kernels(contest->entrants());
  if (!default_run || threaded.empty() || gemmlab::usable_cpus() == 1) return failed;
  Problem largest = group.problems.back();
  largest.threads = gemmlab::usable_cpus();
  contest.emplace(project, options, threaded, group.machine, std::vector<Problem>(), std::vector{largest});
  contest->time_and_report(csv);
  return failed || contest->failed();
}

// Hands the run over to the sanitized build, unless this is it.
void become_sanitized(const Project& project, const Options& options) {
  const std::string program = project.build_sanitized();
  if (program.empty()) return;
  std::string command = repeating_command(
      options, options.kernels.empty() ? project.default_selection() : options.kernels, program);
  if (!options.csv.empty()) command += " " + command_text({"--csv", options.csv});
  setenv("UBSAN_OPTIONS", "print_stacktrace=1", 0);
  execl("/bin/sh", "sh", "-c", ("exec " + command).c_str(), nullptr);
  throw UsageError("cannot run " + program);
}

void require_debuggable(const Project& project, const std::vector<Group>& groups) {
  const Group& group = groups.front();
  if (groups.size() > 1 || group.kernels.size() > 1 || group.device != Device::kCpu ||
      group.kernels.front().source.empty())
    throw UsageError("--debug takes one CPU kernel that has a source file");
  find_debugger(project);
}

int run(const Options& options, const char* program) {
  Project project(program);
  if (options.sanitize) become_sanitized(project, options);
  if (options.list) {
    for (const Kernel& rung : all_rungs(project)) {
      std::printf("%-20s %s\n", rung.name.c_str(), rung.source.lexically_relative(project.root()).c_str());
    }
    return 0;
  }
  if (options.device == "list") {
    find_machine(project, Device::kOpenCl, false);  // whose plug-in prints them
    return 0;
  }
  std::vector<Group> groups = make_groups(project, options, true);
  if (options.debug) require_debuggable(project, groups);
  Csv csv(options.csv);
  CountsFile counts(options, project);
  prepare(project, options, groups);
  bool failed = false;
  for (const Group& group : groups) {
    if (&group != groups.data()) std::puts("");
    failed = run_group(project, options, group, csv, counts) || failed;
  }
  return failed ? 1 : 0;
}

}  // namespace
}  // namespace lab

int main(int argc, char** argv) {
  try {
    lab::serve_if_host(argc, argv);
    lab::flush_output();
    const lab::Options options = lab::parse_options(argc, argv);
    if (options.help) std::fputs(lab::usage().c_str(), stdout);
    const int status = options.help ? 0 : lab::run(options, argv[0]);
    lab::flush_output();
    return status;
  } catch (const std::exception& error) {
    lab::show_progress("");
    std::fprintf(stderr, "test_gemm: %s\n", error.what());
    return 2;
  }
}
