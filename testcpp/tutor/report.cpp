#include "report.h"

#include "testcpp/harness/problem/cases.h"

namespace lab {
namespace {

std::string picture(const Failure& failure, const Finding& cause, Probe& probe) {
  if (!failure.reproduced || failure.seen.verdict.status != Status::kWrong) return "";
  const std::string better = cause && cause->picture ? probe.map(*cause->picture, failure.earlier) : "";
  return better.empty() ? probe.map(failure.problem, failure.earlier) : better;
}

// These are nearly always bugs. The rest, such as an unused variable, are shown only for want of a cause.
constexpr const char* kTellingFlags[] = {"comma-subscript",
                                         "deprecated-comma-subscript",
                                         "unused-value",
                                         "misleading-indentation",
                                         "empty-body",
                                         "uninitialized",
                                         "sizeof-pointer-memaccess",
                                         "memset-elt-size",
                                         "memset-transposed-args",
                                         "return-local-addr",
                                         "return-stack-address",
                                         "return-type",
                                         "type-limits",
                                         "sequence-point",
                                         "unsequenced",
                                         "dangling-pointer",
                                         "aggressive-loop-optimizations",
                                         "sizeof-pointer-div",
                                         "sizeof-array-argument",
                                         "int-conversion",
                                         "incompatible-pointer-types",
                                         "implicit-function-declaration",
                                         "for-loop-analysis"};

std::vector<Warning> warnings_to_show(const Entrant& entrant, const Finding& cause,
                                      const SourceLines& lines) {
  constexpr std::size_t kMostWarnings = 2;
  std::vector<Warning> shown;
  for (const Warning& warning : parse_warnings(entrant.kernel.second_build.warnings, "warning")) {
    const bool precedence = warning.flag == "parentheses" && warning.message.find("&&") == std::string::npos;
    const bool telling =
        precedence || std::count(std::begin(kTellingFlags), std::end(kTellingFlags), warning.flag) > 0;
    const bool unset =
        cause && cause->name == std::string("uninitialised") && warning.flag.ends_with("uninitialized");
    const bool fits = cause && std::count(cause->warnings.begin(), cause->warnings.end(), warning.flag) > 0;
    const bool repeats = !shown.empty() && shown.back().at.line == warning.at.line;
    const bool last_resort = !cause && (warning.flag.starts_with("unused-") || warning.flag == "shadow");
    if ((telling || fits || unset || last_resort) && !repeats && !lines.own({warning.at}).empty() &&
        shown.size() < kMostWarnings)
      shown.push_back(warning);
  }
  return shown;
}

std::string last_hint(const Entrant& entrant, const Options& options) {
  if (options.oclgrind) return "Oclgrind stops at its first complaint, so run it again after each fix.";
  if (entrant.kernel.device == Device::kSimulated)
    return "The simulator saw no race and no bad access. printf works in a kernel, and prints in the "
           "threads' order.";
  if (entrant.kernel.device == Device::kOpenCl)
    return "For the source line of a race or a bad access, add --oclgrind.";
  if (entrant.kernel.device != Device::kCpu)
    return "For the source line of a bad access, add --in-process and put `GEMMLAB_NO_MARGINS=1 "
           "compute-sanitizer` in front.";
  if (entrant.kernel.source.empty()) return "For a debugger, add --in-process and put `gdb --args` in front.";
  return "To step through that case in a debugger, add --debug.";
}

}  // namespace

std::string replay_command(const std::vector<Problem>& cases, const Entrant& entrant,
                           const Options& options) {
  std::vector<std::string> words{"./test_gemm", entrant.kernel.argument()};
  const auto add = [&](const char* option, const std::string& value) {
    words.insert(words.end(), {option, value});
  };
  if (!entrant.kernel.own.files.empty()) {
    for (const std::string& file : options.with) add("--with", file);
    for (const std::string& folder : options.includes) add("--include", folder);
    for (const std::string& macro : options.macros) add("--define", macro);
  }
  if (!options.device.empty()) add("--device", options.device);
  if (entrant.kernel.device == Device::kSimulated) words.emplace_back("--simulate");
  const int threads = cases.back().threads;
  if (std::min(entrant.worker->terms().threads, threads) > 1) add("--threads", std::to_string(threads));
  for (const std::string& word : replay_options(cases, cases.back().precision, entrant.interface.row_major))
    words.push_back(word);
  return command_text(words) + (options.sanitize ? " --sanitize" : "");
}

std::string where(const Stack& stack, const SourceLines& lines) {
  constexpr std::size_t kMostCallers = 3;
  std::vector<std::string> callers;
  for (std::size_t depth = 1; depth < stack.size() && callers.size() < kMostCallers; ++depth) {
    const bool repeats = stack[depth].line == stack[depth - 1].line;
    const bool same_file = stack[depth].file == stack.front().file;
    if (!repeats)
      callers.push_back(same_file ? format("line %d", stack[depth].line) : lines.place(stack[depth]));
  }
  return lines.quote(stack.front()) + (callers.empty() ? "" : "\ncalled from " + join(callers, ", from "));
}

std::string labelled(const char* label, const std::string& text) {
  return format("%-15s", label) + indented(text, std::string(15, ' ')) + "\n";
}

Diagnosis write_report(const Failure& failure, const Finding& cause, const Entrant& entrant,
                       const Options& options, Probe& probe) {
  const SourceLines& lines = probe.subject.lines;
  const Status status = failure.seen.verdict.status;
  // The probe's own limit for a hang is shorter than the user's.
  const std::string& symptom =
      status == Status::kTimeout ? entrant.verdict.reason : failure.seen.verdict.reason;
  std::string report, place;
  const auto add = [&](const char* label, const std::string& text) { report += labelled(label, text); };
  add("Likely cause:", cause ? wrapped(cause->text) : "cause unknown");
  const Watched& watched = failure.watched;
  const Stack stack = watched.report ? lines.own(watched.report->stack) : Stack();
  const bool bad_index_tells = watched.bad_index && !(watched.report && watched.report->in_own_buffer());
  if (bad_index_tells || !stack.empty()) {
    const Stack shown = bad_index_tells ? Stack{watched.bad_index->at} : stack;
    const bool stray =
        !bad_index_tells && (watched.report->kind == "SEGV" || watched.report->kind == "use-after-poison");
    add(stray ? "Bad access:" : "Where:", where(shown, lines));
    place = " At " + lines.place(shown.front()) + ".";
  }
  if (watched.report && watched.report->in_own_buffer()) {
    if (const Stack made = lines.own(watched.report->made_at); !made.empty())
      add("Buffer:", lines.quote(made.front()));
    if (const Stack freed = lines.own(watched.report->freed_at); !freed.empty())
      add("Freed:", lines.quote(freed.front()));
  }
  for (const Warning& warning : warnings_to_show(entrant, cause, lines))
    add("Warning:", lines.quote(warning.at) + "\n" + wrapped(warning.message));
  // The hypotheses cite the CPU's lessons.
  const bool is_cuda =
      entrant.kernel.device != Device::kCpu && !entrant.kernel.is_opencl() && status != Status::kTimeout;
  if (cause) add("Lesson:", format("docs/%s", is_cuda ? "cuda.md#edges-scalars-and-strides" : cause->lesson));

  add(failure.reproduced ? "Smallest case:" : "Case:", wrapped(failure.problem.full_text()));
  if (failure.earlier) add("", "only after another call, such as " + failure.earlier->shape_text());
  if (!failure.reproduced && !failure.found_by_oclgrind())
    add("", "(it did not fail again in a fresh process)");
  if (probe.uses_second_build() && status == Status::kWrong)
    add("", "only when built with little optimisation: -O3 happens to hide the bug");
  if (failure.formula && !(cause && cause->text.find(failure.formula->text()) != std::string::npos))
    add("Its terms:", wrapped(failure.formula->text()));
  const std::string map = picture(failure, cause, probe);
  if (!map.starts_with("C at " + failure.problem.shape_text() + " "))
    add("There:", failure.found_by_oclgrind() ? symptom : wrapped(symptom));
  if (!map.empty()) report += map + "\n";
  if (const std::optional<WholeTiles>& tiles = failure.whole_tiles) {
    std::string text =
        format("where %s it passes %td cases", tiles->interface.multiples_text().c_str(), tiles->cases);
    if (!failure.is_at_partial_tile()) {
      text = "besides, it handles whole tiles only. With no padding, and " + text;
    } else if (const std::optional<Problem>& next = tiles->next_failure.problem) {
      text += ", but not this one, for the same cause or another: --case " + case_text(*next);
    }
    add("Whole tiles:", wrapped(text));
  }
  std::vector<Problem> cases{failure.problem};
  if (failure.earlier) cases.insert(cases.begin(), *failure.earlier);
  add("Replay:", replay_command(cases, entrant, options));

  const Fault::Kind fault = failure.seen.fault.kind;
  return {.cause = cause ? cause->name : "unknown",
          .summary = (cause ? cause->text : "Cause unknown.") + place + " With " +
                     failure.problem.full_text() + ": " + symptom + ".",
          .report = report + last_hint(entrant, options),
          .cases = cases,
          .stops_a_debugger = status == Status::kCrash && fault != Fault::kOwnBuffer && fault != Fault::kExit,
          .whole_tiles =
              failure.whole_tiles ? std::optional(failure.whole_tiles->interface.multiples) : std::nullopt};
}

}  // namespace lab
