// Shares out the hot loop's time: among its limits, its waiting for memory, and its narrow vectors.
#include "loop_limits.h"

namespace lab {
namespace {

// Even a faultless loop takes about this much longer than its multiply-adds.
constexpr double kAtBest = 1.08;

// A loop that is this much slower than any resource explains is worth a word even so.
constexpr double kUnexplained = 1.8;

// What else can make a loop slower than its instructions say.
std::optional<Finding> stall_finding(const Evidence& evidence) {
  if (evidence.profile.subnormals) {
    return Finding{"subnormals", 0,
                   "Its arithmetic meets subnormal numbers, which many processors handle very slowly. Do not "
                   "scale by a tiny factor, and zero the padding of its buffers.",
                   evidence.loop.code};
  }
  if (std::optional<Finding> cache = cache_finding(evidence)) return cache;
  const Traffic operands = evidence.loop.counts.operands();
  if (kSplit * operands.splits < evidence.loop.counts.fmas() / 8) return {};
  return Finding{
      "misaligned", 0,
      format("%.0f%% of the hot loop's loads straddle two cache lines. Align the buffers to 64 bytes: "
             "docs/step2.md#packed",
             100 * operands.splits / operands.loads),
      evidence.in_loop([&](int number) { return evidence.trace.by_instruction[number].all().splits > 0; })};
}

Finding width_finding(const Evidence& evidence) {
  const HotLoop& loop = evidence.loop;
  const std::string width =
      loop.is_scalar() ? "is scalar, with no vectors" : format("uses %.0f-bit vectors", loop.vector_bits());
  return {"narrow-vectors", 0,
          format("The hot loop %s, and this processor has %d-bit ones. Make each sum a vector of %.0f "
                 "entries of a column of C: docs/step3.md#simd",
                 width.c_str(), evidence.ceilings.vector_bits, evidence.lanes()),
          evidence.in_loop([&](int number) { return evidence.instruction(number).computes(); })};
}

}  // namespace

void add_hot_loop_findings(const Evidence& evidence, Findings& findings) {
  const HotLoop& loop = evidence.loop;
  const Code code =
      evidence.in_loop([&](int number) { return evidence.phases[number] == Phase::kMicroKernel; });
  const double measured = loop.each_turn(evidence.slots_in(code));
  const auto loss_between = [&](double fewer, double more) {
    return per(evidence.share_of(code) * std::max(0.0, std::min(more, measured) - kAtBest * fewer), measured);
  };
  const Limits limits = limits_of(evidence);
  double core = limits.fmas;
  for (const Limit& limit : limits.faults) core = std::max(core, limit.slots);

  // A miss in L2 costs at most this, and a kernel with a fault in its loop hides a few.
  constexpr double kMissedLine = 60;
  const Traffic traffic = loop.counts.all();
  std::optional<Finding> stall = stall_finding(evidence);
  if (!stall && limits.faults.empty() && measured > kUnexplained * core &&
      !evidence.ceilings.machine_is_busy) {
    stall = Finding{
        "stalls", 0,
        format("The hot loop takes %.1f times as long as its instructions need, and its misses do not say "
               "why. Look for fences, streaming stores and other slow instructions in the listing above.",
               measured / core),
        loop.code};
  }
  double waiting = stall ? std::max(0.0, measured - core) : 0;
  if (stall && !limits.faults.empty() && stall->cause != "subnormals" && stall->cause != "loop-order")
    waiting = std::min(waiting,
                       loop.each_turn(kMissedLine * traffic.misses[1] + 4 * kLineFromL2 * traffic.misses[0]));
  if (stall) {
    stall->loss = loss_between(measured - waiting, measured);
    findings.push_back(*stall);
  }

  // The model gives least times, so the tightest limit takes what is left over.
  for (Limit limit : limits.faults) {
    limit.finding.loss = loss_between(limits.fmas, limit.slots == core ? measured - waiting : limit.slots);
    if (limit.slots == core && core > 1.9 * limits.fmas && evidence.share_of(code) > 0.3)
      limit.finding.worth = Finding::kCertain;
    findings.push_back(limit.finding);
  }

  if (loop.vector_bits() < 0.75 * evidence.ceilings.vector_bits) {
    Finding width = width_finding(evidence);
    const double ideal = limits.fmas * loop.vector_bits() / evidence.ceilings.vector_bits;
    width.loss = loss_between(ideal, limits.faults.empty() ? measured - waiting : limits.fmas);
    if (measured > 1.5 * ideal && evidence.share_of(code) > 0.3) width.worth = Finding::kCertain;
    findings.push_back(width);
  }
}

}  // namespace lab
