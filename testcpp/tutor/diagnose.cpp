// From a failed check to a report: shrink the case, try the hypotheses, and say how to replay it.
#include "causes.h"
#include "map.h"
#include "testcpp/harness/cases.h"
#include "tutor.h"

namespace lab {
namespace {

// Shares of --timeout, so that a diagnosis takes no longer than a hang.
constexpr double kShrinkingShare = 0.45, kHypothesesShare = 0.35, kHangShare = 0.05;

Finding find_cause(const Failure& failure, Probe& probe) try {
  if (failure.found_by_oclgrind()) {
    return missing_barrier(failure, probe)
        .value_or(Cause{"oclgrind", "opencl.md#races-and-bad-accesses",
                        "It does something that OpenCL leaves undefined, at the lines below. A device may "
                        "well let it pass."});
  }
  const bool hangs = failure.seen.verdict.status == Status::kTimeout;
  if (!failure.reproduced || hangs || failure.problem.precision != Precision::kDouble) return {};
  for (Hypothesis* hypothesis : kHypotheses) {
    Finding finding = hypothesis(failure, probe);
    if (!finding) continue;
    // A kernel that varies bears out any hypothesis now and then, by chance.
    if (hypothesis == race || hypothesis == missing_barrier ||
        (!failure.varies && failure.problem.threads == 1))
      return finding;
    if (const Finding again = hypothesis(failure, probe); again && again->text == finding->text)
      return finding;
  }
  return {};
} catch (OutOfTime) {
  return {};
}

std::string picture(const Failure& failure, const Finding& cause, Probe& probe, const Reference& reference) {
  Problem shown = cause && cause->picture ? *cause->picture : failure.problem;
  if (!failure.reproduced || failure.seen.verdict.status != Status::kWrong) return "";
  if (shown.batch > 1 || shown.m * shown.n > 1 << 21 || !reference.affords(shown)) return "";
  probe.allow(INFINITY);
  const bool wrong = probe.attempt(shown, failure.earlier).verdict.status == Status::kWrong;
  if (wrong) return map_of(*probe.last_trial(), shown);
  return shown == failure.problem ? "" : picture(failure, {}, probe, reference);
}

std::string replay_command(const Failure& failure, const Entrant& entrant, const Options& options,
                           int threads) {
  std::vector<std::string> words{"./test_gemm", entrant.kernel.argument()};
  const auto add = [&](const char* option, const std::string& value) {
    words.insert(words.end(), {option, value});
  };
  if (!entrant.kernel.own.files.empty()) {
    for (const std::string& file : options.with) add("--with", file);
    for (const std::string& folder : options.includes) add("--include", folder);
  }
  const Problem& problem = failure.problem;
  if (problem.precision != Precision::kDouble) add("--precision", {static_cast<char>(problem.precision)});
  if (!options.device.empty()) add("--device", options.device);
  if (entrant.interface.row_major) add("--layout", "row");
  if (std::min(threads, problem.threads) > 1) add("--threads", std::to_string(problem.threads));
  if (failure.earlier) add("--case", case_text(*failure.earlier));
  add("--case", case_text(problem));
  return command_text(words) + " --in-process" + (options.sanitize ? " --sanitize" : "");
}

}  // namespace

Diagnosis diagnose(const Entrant& entrant, const Options& options, Reference& reference, int threads) {
  const bool on_cpu = entrant.kernel.device == Device::kCpu,
             opencl = entrant.kernel.device == Device::kOpenCl,
             hangs = entrant.verdict.status == Status::kTimeout;
  Probe probe({entrant.kernel.libraries, entrant.interface, on_cpu, opencl, threads,
               options.timeout * (hangs && on_cpu ? kHangShare : 1)},
              reference);
  Failure failure{*entrant.verdict.problem, {entrant.verdict}};
  try {
    probe.allow(kShrinkingShare * options.timeout);
    if (!failure.found_by_oclgrind()) shrink(failure, probe, options.fixed);
  } catch (OutOfTime) {
    // What has been gained so far stands.
  }
  probe.allow(kHypothesesShare * options.timeout);
  const Finding cause = find_cause(failure, probe);

  // The probe's own limit for a hang is shorter than the user's.
  const std::string& symptom = hangs ? entrant.verdict.reason : failure.seen.verdict.reason;
  std::string report;
  const auto add = [&](const char* label, const std::string& text) {
    report += format("%-15s", label) + indented(text, std::string(15, ' ')) + "\n";
  };
  add("Likely cause:", cause ? wrapped(cause->text) : "cause unknown");
  if (cause) add("Lesson:", format("docs/%s", cause->lesson));
  add(failure.reproduced ? "Smallest case:" : "Case:", wrapped(failure.problem.full_text()));
  if (failure.earlier) add("", "only after another call, such as " + failure.earlier->shape_text());
  if (!failure.reproduced && !failure.found_by_oclgrind())
    add("", "(it did not fail again in a fresh process)");
  const std::string map = picture(failure, cause, probe, reference);
  if (!map.starts_with("C at " + failure.problem.shape_text() + " "))
    add("There:", failure.found_by_oclgrind() ? symptom : wrapped(symptom));
  if (!map.empty()) report += map + "\n";
  add("Replay:", replay_command(failure, entrant, options, threads));
  report +=
      options.simulated ? "Oclgrind stops at its first complaint, so run it again after each fix."
      : opencl          ? "For the source line of a race or a bad access, add --oclgrind."
      : !on_cpu
          ? "For the source line of a bad access, put `GEMMLAB_NO_MARGINS=1 compute-sanitizer` in front."
      : entrant.kernel.source.empty()
          ? "For a debugger, put `gdb --args` in front."
          : "For a debugger, put `gdb --args` in front. For the source line of a bad access, add --sanitize.";
  return {cause ? cause->name : "unknown",
          (cause ? cause->text : "Cause unknown.") + " With " + failure.problem.full_text() + ": " + symptom +
              ".",
          report};
}

}  // namespace lab
