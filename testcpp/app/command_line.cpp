#include "command_line.h"

#include <gemmlab/cpus.h>
#include <gemmlab/tuning.h>
#include <getopt.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <random>

#include "testcpp/harness/problem/cases.h"
#include "testcpp/harness/problem/sizes.h"
#include "testcpp/harness/problem/suites.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

using gemmlab::tuning::with_home_expanded;

// An option's value, which knows how to complain about itself.
struct Value {
  std::string option, text;

  [[noreturn]] void refuse(const std::string& wanted) const {
    throw UsageError("--" + option + " takes " + wanted + ", not '" + text + "'");
  }

  std::uint64_t whole(std::uint64_t low, std::uint64_t high) const {
    std::uint64_t value = 0;
    const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || *rest || value < low || value > high) {
      refuse("a whole number from " + std::to_string(low) + " to " + std::to_string(high));
    }
    return value;
  }

  double seconds() const {
    char* rest = nullptr;
    const double value = std::strtod(text.c_str(), &rest);
    if (*rest || !(value > 0 && value <= 86400)) refuse("a number of seconds, above 0 and up to 86400");
    return value;
  }

  // `spellings` is like "n=111 t=112": each choice, and CLBlast's number for it. Returns its first letter.
  char choice(const std::string& spellings) const {
    std::vector<std::string> choices;
    for (const std::string& pair : split(spellings, ' ')) {
      const std::vector<std::string> names = split(pair, '=');
      if (std::count(names.begin(), names.end(), lower_case(text)) > 0) return pair.front();
      choices.push_back(names.front());
    }
    refuse("one of " + join(choices, ", "));
  }

  char trans() const { return choice("n=111 t=112 c=113"); }
};

template <class T>
void append(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

struct Flag {
  const char *name, *argument, *help;
  void (*apply)(Options&, const Value&);
};

// clang-format off
constexpr Flag kFlags[] = {
    {"check-only", "", "check, and time nothing",
     [](Options& o, const Value&) { o.check_only = true; }},
    {"explain", "", "say why each kernel is as slow as it is, and what to try next",
     [](Options& o, const Value&) { o.explain = true; }},
    {"sizes", "LIST", "such as 64,1K,100x7x300; 8@500 is a batch of 500",
     [](Options& o, const Value& v) { append(o.sizes, parse_sizes(v.text)); }},
    {"suite", "NAME", "a named set of shapes, listed below",
     [](Options& o, const Value& v) { append(o.suites, split(v.text, ',')); }},
    {"threads", "N", "threads for the kernels and the peers (default 1)",
     [](Options& o, const Value& v) { o.fixed.threads = static_cast<int>(v.whole(1, gemmlab::kMaxThreads)); }},
    {"precision", "h|s|d|c|z", "half, single, double (the default), complex, double complex",
     [](Options& o, const Value& v) { o.fixed.precision = Precision{v.choice("h=16 s=32 d=64 c=3232 z=6464")}; o.names_precision = true; }},
    {"layout", "row|col", "how the matrices are stored (timed: col; checked: both)",
     [](Options& o, const Value& v) { o.fixed.row_major = v.choice("row=101 col=102") == 'r'; }},
    {"transa", "n|t|c", "A plain, transposed or conjugate-transposed",
     [](Options& o, const Value& v) { o.fixed.transa = v.trans(); }},
    {"transb", "n|t|c", "the same for B",
     [](Options& o, const Value& v) { o.fixed.transb = v.trans(); }},
    {"beta", "0|1", "time C = A B or C += A B (the default)",
     [](Options& o, const Value& v) { o.beta = double(v.whole(0, 1)); }},
    {"vs", "PEER", "openblas, blis, mkl, accelerate, netlib, any KERNEL, or none (default: those installed)",
     [](Options& o, const Value& v) { for (const std::string& peer : split(v.text, ',')) o.peers.push_back(with_home_expanded(peer)); }},
    {"ref", "NAME", "the reference: openblas, blis, mkl, accelerate, netlib or builtin",
     [](Options& o, const Value& v) { o.reference = lower_case(v.text); }},
    {"seed", "N", "repeat an earlier run's inputs and random shapes",
     [](Options& o, const Value& v) { o.seed = v.whole(0, UINT64_MAX); }},
    {"budget", "SECONDS", "time to spend on each kernel and shape (default 0.1)",
     [](Options& o, const Value& v) { o.budget = v.seconds(); }},
    {"timeout", "SECONDS", "how late an answer may be before it counts as a hang (default 5)",
     [](Options& o, const Value& v) { o.timeout = v.seconds(); }},
    {"with", "FILE", "another source file of the kernel; may be repeated",
     [](Options& o, const Value& v) { o.with.push_back(v.text); }},
    {"include", "FOLDER", "a folder of the kernel's headers; may be repeated",
     [](Options& o, const Value& v) { o.includes.push_back(v.text); }},
    {"define", "NAME=VALUE", "a macro for the kernel, as the compiler's -D; may be repeated",
     [](Options& o, const Value& v) { v.text.empty() ? v.refuse("a macro's name") : o.macros.push_back(v.text); }},
    {"case", "CASE", "check only this case, as a failure's report spells it",
     [](Options& o, const Value& v) { o.cases.push_back(parse_case(v.text)); o.check_only = true; }},
    {"debug", "", "rebuild the kernel for gdb or lldb, and open it on the failing case",
     [](Options& o, const Value&) { o.debug = o.check_only = true; }},
    {"sanitize", "", "build everything with the address and undefined-behaviour sanitizers",
     [](Options& o, const Value&) { o.sanitize = true; }},
    {"in-process", "", "run the kernels in this process, for gdb or compute-sanitizer",
     [](Options& o, const Value&) { o.in_process = true; }},
    {"untrusted", "", "for grading: lock the kernels down, time them from outside, repeat no input",
     [](Options& o, const Value&) { o.untrusted = true; }},
    {"allow-strassen", "", "leave out the badly scaled inputs, which Strassen's method gets wrong",
     [](Options& o, const Value&) { o.allow_strassen = true; }},
    {"device", "NAME", "the OpenCL device: gpu, cpu, part of its name, or its number in --device list",
     [](Options& o, const Value& v) { o.device = lower_case(v.text); }},
    {"simulate", "", "run GPU kernels on the CPU: name their races, and count their accesses (CUDA's default with no card)",
     [](Options& o, const Value&) { o.simulate = true; }},
    {"oclgrind", "", "check OpenCL kernels on a simulator that finds races and bad accesses",
     [](Options& o, const Value&) { o.device = "oclgrind"; }},
    {"csv", "FILE", "also write a row for each kernel and shape",
     [](Options& o, const Value& v) { v.text.empty() ? v.refuse("a file name") : void(o.csv = v.text); }},
    {"counts", "FILE", "trace the CPU kernels, and write their loads, stores and cache misses as CSV",
     [](Options& o, const Value& v) { v.text.empty() ? v.refuse("a file name") : void(o.counts = v.text); }},
    {"standard-caches", "", "trace with the same caches on every machine, not with this one's",
     [](Options& o, const Value&) { o.standard_caches = true; }},
    {"list", "", "list the rungs",
     [](Options& o, const Value&) { o.list = true; }},
    {"help", "", "show this",
     [](Options& o, const Value&) { o.help = true; }},
};
// clang-format on

bool looks_like_size(const std::string& word) {
  const bool numeric = std::isdigit(static_cast<unsigned char>(word[word.starts_with('-') ? 1 : 0]));
  const bool names_rung = word.find('_') != std::string::npos;  // such as 1_naive
  return numeric && !names_rung && access(word.c_str(), F_OK) != 0;
}

void take_positionals(const std::vector<std::string>& words, Options& options) {
  std::vector<std::string> numbers;
  for (const std::string& word : words) (looks_like_size(word) ? numbers : options.kernels).push_back(word);
  append(options.other_words, numbers);
  if (numbers.size() == 3) {
    options.sizes.push_back(
        {parse_dimension(numbers[0]), parse_dimension(numbers[1]), parse_dimension(numbers[2])});
    return;
  }
  for (const std::string& number : numbers) append(options.sizes, parse_sizes(number));
  if (numbers.size() > 1) {
    throw UsageError("sizes come as M N K, not '" + join(numbers, " ") + "'; for several, use --sizes");
  }
}

}  // namespace

Options parse_options(int argc, char** argv) {
  constexpr int kFirstFlag = 256;
  std::vector<option> table;
  for (const Flag& flag : kFlags) {
    table.push_back({flag.name, *flag.argument ? required_argument : no_argument, nullptr,
                     kFirstFlag + static_cast<int>(table.size())});
  }
  table.push_back({});

  Options options;
  options.seed = std::random_device()() % 1'000'000;
  std::vector<std::string> words;
  optind = opterr = 0;
  // The digits are options only so that "-5" is refused as a size.
  for (int code = 0;
       (code = getopt_long(argc, argv, "-:h0::1::2::3::4::5::6::7::8::9::", table.data(), nullptr)) != -1;) {
    if (code >= kFirstFlag) {
      const Flag& flag = kFlags[code - kFirstFlag];
      flag.apply(options, {flag.name, optarg ? with_home_expanded(optarg) : ""});
      if (const std::string name = flag.name; name == "seed" || name == "csv" || name == "counts") continue;
      options.other_words.push_back(std::string("--") + flag.name);
      if (optarg) options.other_words.push_back(with_home_expanded(optarg));
    } else if (code == 'h') {
      options.help = true;
    } else if (code == ':') {
      throw UsageError(std::string(argv[optind - 1]) + " needs a value; see --help");
    } else if (code == '?') {
      const std::string word = optopt > 0 && optopt < kFirstFlag ? format("-%c", optopt) : argv[optind - 1];
      throw UsageError("unknown option '" + word + "'; see --help");
    } else {
      words.emplace_back(argv[optind - 1]);
    }
  }
  words.insert(words.end(), argv + optind, argv + argc);
  take_positionals(words, options);
  if (!options.device.empty()) setenv(kDeviceVariable, options.device.c_str(), 1);
  options.oclgrind = options.device == "oclgrind";
  options.check_only = options.check_only || options.oclgrind;
  if (options.simulate && !options.device.empty())
    throw UsageError("--simulate cannot go with --device or --oclgrind");
  if (options.explain && options.check_only)
    throw UsageError(
        "--explain needs timings, so it cannot go with --check-only, --case, --debug or --oclgrind");
  if (options.untrusted && (options.explain || options.in_process))
    throw UsageError("--untrusted cannot go with --explain or --in-process, which run a kernel unprotected");
  if (options.debug && (options.untrusted || options.in_process || options.sanitize))
    throw UsageError("--debug cannot go with --untrusted, --in-process or --sanitize");
  if (options.sanitize && !options.counts.empty())
    throw UsageError("--counts cannot go with --sanitize, whose accesses would be counted");
  if (options.untrusted) options.fixed.threads = options.fixed.threads.value_or(1);
  return options;
}

std::string repeating_command(const Options& options, std::vector<std::string> kernels,
                              const std::string& program) {
  kernels.insert(kernels.begin(), program);
  append(kernels, options.other_words);
  return command_text(kernels) + " --seed " + std::to_string(options.seed);
}

std::string usage() {
  std::string text =
      "usage: ./test_gemm [KERNEL...] [M N K] [OPTION...]\n\n"
      "Checks GEMM kernels, and times them beside the BLAS libraries on this machine.\n"
      "KERNEL is a rung (packed), a step (step2), a source file or a folder of them, or a shared library\n"
      "with dgemm_. A source defines gemm, square_dgemm, bl_dgemm, MY_MMult, MyGemm, dgemm_ or sgemm_.\n"
      "With none, it runs what `make` last built.\n\n";
  for (const Flag& flag : kFlags)
    text += format("  --%-20s %s\n", format("%s %s", flag.name, flag.argument).c_str(), flag.help);
  return text + "\nSuites: " + join(suite_names(), ", ") +
         ".\nExit status: 0 if all passed, 1 if a kernel failed, 2 for bad usage or environment.\n";
}

}  // namespace lab
