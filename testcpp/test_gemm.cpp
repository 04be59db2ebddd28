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

// In L1, in L2, and beyond: the sizes that steps 1, 2 and 3 are about.
constexpr char kDefaultSizes[] = "48,200,1024";

std::vector<Problem> problems_to_time(const Options& options) {
  std::vector<Problem> problems = options.sizes;
  for (const std::string& name : options.suites) {
    for (const Problem& problem : make_suite(name, options.seed)) problems.push_back(problem);
  }
  if (problems.empty() && !options.check_only) problems = parse_sizes(kDefaultSizes);
  Random random(~options.seed);
  for (Problem& problem : problems) {
    problem = options.fixed.applied_to(problem);
    problem.beta = options.beta;
    problem.seed = random.bits();
    require_memory_for(problem);
  }
  return problems;
}

// Gives each source file its plug-in, and returns the one that measures the peak.
std::string build(Project& project, std::vector<Kernel>& kernels) {
  std::vector<std::filesystem::path> sources = {project.root() / "testcpp/plugin/cpu_peak.cpp"};
  for (const Kernel& kernel : kernels) {
    if (!kernel.source.empty()) sources.push_back(kernel.source);
  }
  const std::vector<std::filesystem::path> plug_ins = project.build(sources);
  auto plug_in = plug_ins.begin();
  for (Kernel& kernel : kernels) {
    if (!kernel.source.empty() && !(++plug_in)->empty()) kernel.libraries = {*plug_in};
  }
  return plug_ins.front();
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

int run(const Options& options, const char* program) {
  Project project(program);
  if (options.list) {
    for (const Kernel& rung : all_rungs(project)) {
      std::printf("%-20s %s\n", rung.name.c_str(), rung.source.lexically_relative(project.root()).c_str());
    }
    return 0;
  }
  const std::vector<Problem> problems = problems_to_time(options);
  std::vector<Kernel> kernels = select_kernels(project, options.kernels);
  for (const Kernel& peer : select_peers(project, options.peers)) {
    if (!options.check_only) kernels.push_back(peer);
  }
  Csv csv(options.csv);
  const std::string peak = build(project, kernels);

  bool failed = false;
  {
    Contest contest(project, options, kernels, peak, make_checks(options.fixed, options.seed), problems);
    contest.check();
    contest.print_conditions();
    contest.time_and_report(csv);
    failed = contest.failed();
    kernels = threaded_kernels(contest.entrants());
  }

  // The default run ends on all the cores, so that the rungs that use threads can show it.
  const bool default_run = !options.names_shapes() && !options.fixed.threads && !options.check_only;
  if (default_run && !kernels.empty() && gemmlab::usable_cpus() > 1) {
    Problem largest = problems.back();
    largest.threads = gemmlab::usable_cpus();
    Contest contest(project, options, kernels, peak, {}, {largest});
    contest.time_and_report(csv);
    failed = failed || contest.failed();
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
