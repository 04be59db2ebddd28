// From a failed check to a report: shrink the case, watch it under the sanitizer, and try the hypotheses.
#include "gpu_bugs.h"
#include "report.h"
#include "tutor.h"

namespace lab {
namespace {

// Shares of --timeout, so that with the default a diagnosis ends within 10 s.
constexpr double kTilesShare = 0.2, kShrinkingShare = 0.55, kFormulaShare = 0.15, kHypothesesShare = 0.5;
constexpr double kShrinkingShareOfHang = 0.3, kHangShare = 0.02;

// Does as much as the time allows.
template <class Work>
void within(double seconds, Probe& probe, const Work& work) {
  probe.allow(seconds);
  try {
    work();
  } catch (OutOfTime) {
    // What has been gained by then stands.
  }
  probe.allow(INFINITY);
}

Finding find_cause(const Failure& failure, Probe& probe) {
  if (failure.found_by_oclgrind()) {
    return missing_barrier(failure, probe)
        .value_or(Cause{"oclgrind", "opencl.md#races-and-bad-accesses",
                        "It does something that OpenCL leaves undefined, at the lines below. A device may "
                        "well let it pass."});
  }
  if (probe.subject.simulated && failure.seen.verdict.status == Status::kTimeout) {
    return Cause{"endless-loop", "simulator.md#limits",
                 "A thread never ends. Does each loop's counter advance, and does no write past a thread's "
                 "own array change it? Or it spins on a flag of a thread or a block that the simulator "
                 "runs only afterwards."};
  }
  for (Hypothesis* observation : kObservations) {
    if (Finding finding = observation(failure, probe)) return finding;
  }
  if (!failure.allows_experiments()) return {};
  for (Hypothesis* hypothesis : kHypotheses) {
    Finding finding = hypothesis(failure, probe);
    if (!finding) continue;
    // A kernel that varies bears out any hypothesis now and then, by chance.
    const bool about_threads =
        hypothesis == race || hypothesis == missing_barrier || hypothesis == late_threads;
    if (about_threads || failure.is_steady()) return finding;
    if (const Finding again = hypothesis(failure, probe); again && again->text == finding->text)
      return finding;
  }
  return {};
}

// That it fails on partial tiles alone is the first thing to know, whatever goes wrong there.
Finding with_whole_tiles(const Finding& cause, const WholeTiles& tiles) {
  const std::string sizes = tiles.interface.multiples_text();
  // Any other cause is a slip in code that does handle the edges.
  const std::string name = cause ? cause->name : "";
  const bool ignores_edges = !cause || name == "dropped-tile" || name.ends_with("past-edge");
  const std::string fact = tiles.fails_on_every_edge && ignores_edges
                               ? "It handles whole tiles only: it is right where " + sizes + ". "
                               : "It is right where " + sizes + ", so look at its partial tiles. ";
  if (!cause)
    return Cause{"whole-tiles", "step1.md#register_tile",
                 fact + "The code for partial tiles is missing or wrong."};
  Cause both = *cause;
  both.text = fact + both.text;
  return both;
}

Probe::Subject subject_of(const Entrant& entrant, const Options& options, const std::filesystem::path& root) {
  const Kernel& kernel = entrant.kernel;
  const bool on_cpu = kernel.device == Device::kCpu, hangs = entrant.verdict.status == Status::kTimeout;
  Worker::Terms terms = entrant.worker->terms();
  terms.most_printed_lines = 0;
  return {kernel.libraries,
          kernel.second_build,
          terms,
          entrant.interface,
          on_cpu,
          kernel.device == Device::kOpenCl,
          kernel.device == Device::kSimulated,
          options.timeout * (hangs && on_cpu ? kHangShare : 1),
          SourceLines(root)};
}

// The sanitized build stops at an overflow or a misaligned access every time. The first fails by chance.
Failure first_failure(const Entrant& entrant, Probe& probe) {
  const std::optional<Reply>& second = entrant.second_failure;
  const Fault::Kind fault = second ? second->outcome.fault.kind : Fault::kNone;
  if (second &&
      (fault == Fault::kOwnBuffer || fault == Fault::kUnaligned || entrant.only_second_build_failed)) {
    probe.use_second_build(true);
    return {*second->verdict.problem, {second->verdict, second->outcome.fault}};
  }
  Failure failure{*entrant.verdict.problem, {entrant.verdict}};
  if (second || entrant.verdict.status == Status::kTimeout ||
      probe.subject.second_build.sanitizer_host.empty())
    return failure;
  probe.use_second_build(true);  // which may have had no time for so large a case
  const Attempt attempt = probe.attempt(failure.problem);
  if (attempt.fault.kind == Fault::kOwnBuffer) return {failure.problem, attempt};
  probe.use_second_build(false);
  return failure;
}

}  // namespace

Diagnosis diagnose(const Entrant& entrant, const Options& options, Reference& reference,
                   const std::filesystem::path& root) {
  if (entrant.caught)
    return diagnose_gpu_bug(entrant, reference.arena().place(*entrant.verdict.problem), options,
                            SourceLines(root));
  Probe probe(subject_of(entrant, options, root), reference);
  const bool hangs = entrant.verdict.status == Status::kTimeout;
  std::optional<WholeTiles> tiles;
  if (probe.subject.on_cpu && !hangs && !entrant.only_second_build_failed)
    within(kTilesShare * options.timeout, probe,
           [&] { tiles = find_whole_tiles(entrant, options, probe, reference); });

  Failure failure = first_failure(entrant, probe);
  failure.earlier_checks = entrant.checked.earlier;
  failure.uses_threads = entrant.uses_threads && probe.subject.on_cpu;
  if (!failure.found_by_oclgrind())
    within((hangs ? kShrinkingShareOfHang : kShrinkingShare) * options.timeout, probe,
           [&] { shrink(failure, probe, options.fixed); });
  failure.whole_tiles = tiles;
  failure.watched = probe.watch(failure.problem, failure.earlier);
  // The two builds' stacks run out at different sizes.
  if (failure.seen.fault.kind == Fault::kStackOverflow && !failure.watched.report)
    failure.watched = probe.watch(*entrant.verdict.problem, {});
  if (failure.allows_experiments() && failure.is_steady() && failure.seen.verdict.status == Status::kWrong)
    within(kFormulaShare * options.timeout, probe,
           [&] { failure.formula = find_formula(failure.problem, probe); });

  Finding cause;
  within(kHypothesesShare * options.timeout, probe, [&] { cause = find_cause(failure, probe); });
  if (!cause && failure.is_steady()) cause = wrong_terms(failure, probe);  // which needs no more time
  if (failure.is_at_partial_tile() && !(cause && cause->name == std::string("unaligned")))
    cause = with_whole_tiles(cause, *failure.whole_tiles);
  return write_report(failure, cause, entrant, options, probe);
}

}  // namespace lab
