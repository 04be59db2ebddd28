#include "findings.h"

namespace lab {
namespace {

// Above this share of the peak, what is left is not worth a student's time.
constexpr double kNearThePeak = 0.85;

// Above this one, no fault is large enough to be hiding another.
constexpr double kNothingHidden = 0.82;

// One fault may show both in the hot loop and around it.
Findings merged(const Findings& findings) {
  Findings distinct;
  for (const Finding& finding : findings) {
    const auto same = std::find_if(distinct.begin(), distinct.end(),
                                   [&](const Finding& other) { return other.cause == finding.cause; });
    if (same == distinct.end()) {
      distinct.push_back(finding);
    } else {
      const double loss = same->loss + finding.loss;
      if (finding.loss > same->loss) *same = finding;
      same->loss = loss;
    }
  }
  return distinct;
}

}  // namespace

const char* name_of(Region region) {
  constexpr const char* kNames[] = {"a buffer", "A", "B", "C", "the packed A", "the packed B"};
  return kNames[region];
}

double steps_in_registers(const Trace& trace) {
  return double(trace.problem.k) / std::max(1.0, trace.passes_over_c());
}

Finding short_sums_finding(const Evidence& evidence, const Code& code) {
  return {"kc-too-small", 0,
          format("C is read and written %.0f times over, because each sum goes back to it after only about "
                 "%.0f steps of k. Raise KC, the block of k, to about 256, and keep the tile in registers "
                 "for all of it: docs/step2.md#packed",
                 evidence.trace.passes_over_c(), steps_in_registers(evidence.trace)),
          code};
}

Findings findings_in(const Evidence& evidence) {
  const Problem& problem = evidence.trace.problem;
  // A busy machine's peak is measured too low, and threads that were not asked for raise the speed.
  const bool is_comparable =
      !evidence.ceilings.machine_is_busy && evidence.trace.working_threads() <= problem.threads;
  const double of_peak = is_comparable ? problem.flops() / evidence.profile.seconds /
                                             evidence.ceilings.peak_flops / problem.threads
                                       : 0;
  if (of_peak >= kNearThePeak) return {};
  Findings findings;
  add_hot_loop_findings(evidence, findings);
  add_overhead_findings(evidence, findings);
  add_thread_findings(evidence, findings);
  findings = merged(findings);
  name_root_causes(evidence, findings);
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.loss < kLeastLoss && (finding.worth == Finding::kIfCostly || of_peak >= kNothingHidden);
  });
  std::sort(findings.begin(), findings.end(),
            [](const Finding& x, const Finding& y) { return x.loss > y.loss; });

  // Wider vectors would only wait the longer for memory, so that comes first whatever it costs now.
  const auto position = [&](const std::string& cause) {
    return std::find_if(findings.begin(), findings.end(),
                        [&](const Finding& finding) { return finding.cause == cause; });
  };
  if (const std::optional<Finding> cache = cache_finding(evidence)) {
    const auto vectors = position("narrow-vectors"), memory = position(cache->cause);
    if (vectors < memory && memory != findings.end()) std::rotate(vectors, memory, memory + 1);
  }
  return findings;
}

}  // namespace lab
