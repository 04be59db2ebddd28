// ./bench_gemm: the kernels, peers and suites of ./test_gemm under Google Benchmark. See docs/benchmarks.md.
#include <benchmark/benchmark.h>
#include <gemmlab/tuning.h>

#include <algorithm>
#include <cstdio>
#include <deque>

#include "gemm.h"
#include "level3.h"
#include "testcpp/app/command_line.h"
#include "testcpp/app/output.h"
#include "testcpp/harness/process/host.h"
#include "testcpp/harness/progress.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

void print_help() {
  std::puts(
      "usage: ./bench_gemm [KERNEL...] [M N K] [OPTION...] [--benchmark_...]\n\n"
      "Checks GEMM kernels, and times them and their peers under Google Benchmark.\n"
      "Kernels, shapes and peers are chosen as for ./test_gemm; see its --help.\n"
      "  --level3   time the other level-3 routines of BLAS libraries (default: libgemmlab, at 16 and "
      "2000)\n\n"
      "Google Benchmark's flags:\n");
  benchmark::PrintDefaultHelp();
  flush_output();  // Google Benchmark exits as soon as this returns
}

// Google Benchmark would take a tilde for a folder's name. `expanded` takes the argument's place.
void expand_output_path(int argc, char** argv, std::string& expanded) {
  const std::string flag = "--benchmark_out=";
  for (int index = argc - 1; index > 0 && expanded.empty(); --index) {
    if (!std::string_view(argv[index]).starts_with(flag)) continue;
    expanded = flag + gemmlab::tuning::with_home_expanded(argv[index] + flag.size());
    argv[index] = expanded.data();
  }
}

// Only the options that choose what is run apply here. Google Benchmark has its own for timing and output.
void refuse_foreign_options(const Options& options) {
  const std::vector<std::string> shared = split(
      "sizes suite threads precision layout transa transb beta vs ref with include define timeout in-process",
      ' ');
  if (!options.csv.empty()) throw UsageError("--csv is for ./test_gemm; use --benchmark_out=FILE.json");
  for (const std::string& word : options.other_words) {
    if (!word.starts_with("--") || std::count(shared.begin(), shared.end(), word.substr(2)) > 0) continue;
    throw UsageError(word + " is for ./test_gemm; " +
                     (word == "--budget" ? "use --benchmark_min_time" : "see --help"));
  }
}

int run(const Options& options, const char* program) {
  Project project(program);
  std::vector<Group> groups = make_groups(project, options);
  prepare(project, options, groups);

  // scripts/plot reads these.
  const std::string seed = std::to_string(options.seed);
  const auto kernels = options.kernels.empty() ? project.default_selection() : options.kernels;
  Context context = {{"command", repeating_command(options, kernels, "./bench_gemm")},
                     {"seed", seed},
                     {"beta", format("%g", options.beta)}};

  // Each family of benchmarks registers its own, and must outlive the run.
  std::deque<GemmBenchmarks> gemm;
  for (const Group& group : groups) gemm.emplace_back(project, options, group, context);

  for (const auto& [key, value] : context) benchmark::AddCustomContext(key, value);
  if (benchmark::RunSpecifiedBenchmarks() == 0) return 2;  // it has said that the filter matches nothing
  return std::any_of(gemm.begin(), gemm.end(), [](const auto& family) { return family.failed(); }) ? 1 : 0;
}

}  // namespace
}  // namespace lab

int main(int argc, char** argv) {
  try {
    lab::serve_if_host(argc, argv);
    lab::flush_output();
    std::string output;
    lab::expand_output_path(argc, argv, output);
    benchmark::Initialize(&argc, argv, lab::print_help);  // takes its own flags out
    const auto others = static_cast<int>(std::remove(argv, argv + argc, std::string_view("--level3")) - argv);
    const lab::Options options = lab::parse_options(others, argv);
    if (options.help) {
      lab::print_help();
      return 0;
    }
    lab::refuse_foreign_options(options);
    const int status = (others < argc ? lab::run_level3 : lab::run)(options, argv[0]);
    lab::flush_output();
    return status;
  } catch (const std::exception& error) {
    lab::show_progress("");
    std::fprintf(stderr, "bench_gemm: %s\n", error.what());
    return 2;
  }
}
