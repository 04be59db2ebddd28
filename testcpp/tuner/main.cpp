// ./tune_gemm: searches for a kernel's best parameters. docs/tuner.md is its manual.
#include "testcpp/app/command_line.h"
#include "testcpp/app/output.h"
#include "testcpp/harness/process/host.h"
#include "testcpp/harness/progress.h"
#include "testcpp/plugin/text.h"
#include "tune.h"

namespace lab {
namespace {

constexpr char kUsage[] = R"(usage: ./tune_gemm KERNEL [M N K] [OPTION...]

Searches for the fastest parameters of a kernel, checks every candidate, and saves the winner for later runs.
The present values stay, unless others are clearly faster.
KERNEL is opencl/tuned (the OpenCL library), tuned (the CPU library), or a rung or file with lines like
    #define KC 256  // tune: 64 128 256 512

  --budget SECONDS       for the whole search (default 60). It ends sooner if it has tried everything
  --only NAME=1,2        try only these of a parameter's values; may be repeated
  --csv FILE             write a row for each trial, which scripts/plot draws as a measurement map
  --silent               print nothing but errors

These are as for ./test_gemm: --device, --precision, --layout, --transa, --transb, --beta, --threads, --seed,
--timeout, --with, --include.
The result goes to $GEMMLAB_TUNING, or else ~/.config/gemmlab. Ctrl-C keeps the best so far.
Exit status: 0 if it was saved, 1 if no candidate was valid, 2 for bad usage or environment, 130 if interrupted.
)";

// Takes its own options, and leaves the rest to ./test_gemm's parser.
TunerOptions parse_tuner_options(int argc, char** argv) {
  TunerOptions options;
  char budget[] = "--budget=60";
  std::vector<char*> rest{argv[0], budget};
  for (int index = 1; index < argc; ++index) {
    const std::string word = argv[index];
    if (word == "--silent") {
      options.silent = true;
    } else if (word.starts_with("--only=")) {
      options.only.push_back(word.substr(word.find('=') + 1));
    } else if (word == "--only") {
      options.only.emplace_back(++index < argc ? argv[index] : "");
    } else {
      rest.push_back(argv[index]);
    }
  }
  const Options& run = options.run = parse_options(int(rest.size()), rest.data());
  if (run.check_only || run.explain || run.in_process || run.sanitize || run.untrusted || run.list ||
      run.device == "list" || !run.peers.empty() || !run.reference.empty())
    throw UsageError("one of those options is only for ./test_gemm; see --help");
  return options;
}

}  // namespace
}  // namespace lab

int main(int argc, char** argv) {
  try {
    lab::serve_if_host(argc, argv);
    const lab::TunerOptions options = lab::parse_tuner_options(argc, argv);
    if (!options.silent) lab::flush_output();
    if (!options.run.help) return lab::tune(options, argv[0]);
    std::fputs(lab::kUsage, stdout);
    lab::flush_output();
    return 0;
  } catch (const std::exception& error) {
    lab::show_progress("");
    std::fprintf(stderr, "tune_gemm: %s\n", error.what());
    return 2;
  }
}
