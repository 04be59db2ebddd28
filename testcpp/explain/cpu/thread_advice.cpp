// How the work is shared among threads, and what the sharing costs.
#include "findings.h"

namespace lab {
namespace {

constexpr double kSecondsToStartAThread = 30e-6, kSecondsToSynchronise = 1e-6;

// Below this, one thread is done before another has started.
constexpr double kLeastSecondsToShare = 500e-6;

// A lock or a barrier this often in one call is in a loop that it should be around.
constexpr double kMostSynchronisations = 500;

void look_at_false_sharing(const Evidence& evidence, Findings& findings) {
  const Code code = evidence.code_where([&](int number) {
    const Traffic traffic = evidence.trace.by_instruction[number].all();
    return traffic.falsely_shared > traffic.stores / 4;
  });
  if (code.empty()) return;
  const Counts counts = evidence.counts_of(code);
  const bool in_c = counts.regions[kMatrixC].falsely_shared > counts.all().falsely_shared / 2;
  // The line's journeys hide in whatever else is slow about this code, and so this comes before those.
  findings.push_back(
      {"false-sharing", evidence.share_of(evidence.around(code)),
       format("Threads write to different parts of the same cache lines%s, in %.0f%% of all stores, so those "
              "lines bounce between the cores. %s: docs/step3.md#threads",
              in_c ? " of C" : "", 100 * counts.all().falsely_shared / evidence.trace.total().all().stores,
              in_c ? "Give each thread whole columns of C"
                   : "Keep each thread's variables local, or 64 bytes apart"),
       code});
}

}  // namespace

void add_thread_findings(const Evidence& evidence, Findings& findings) {
  const Trace& trace = evidence.trace;
  const Profile& profile = evidence.profile;
  const Code calls = evidence.code_of(Phase::kThreads);
  const double started = double(trace.thread_shares.size() - 1) / trace.covered();
  const double synchronisations = evidence.counts_of(calls).instructions / trace.covered();
  const int asked = trace.problem.threads, threads = std::max(asked, std::min(trace.working_threads(), 2));
  const double idle = evidence.ceilings.machine_is_busy
                          ? 0
                          : std::max(0.0, 1 - profile.cpu_seconds / profile.seconds / asked);
  const double waiting =
      idle + (1 - idle) * (evidence.share_of(calls) + (started > 0 ? profile.outside_share : 0));
  const auto cost_of = [&](double seconds) {
    return std::max(waiting, std::min(0.9, seconds / profile.seconds));
  };

  if (std::ssize(trace.thread_shares) > 3 * threads &&
      (trace.complete || std::ssize(trace.thread_shares) > 16 * threads)) {
    findings.push_back({"starts-threads", cost_of(started * kSecondsToStartAThread),
                        format("It starts %.0f threads in each call. Start one for each core, once, outside "
                               "all the loops, and give each a large share of C: docs/step3.md#threads",
                               started),
                        calls});
  } else if (const double busiest = trace.busiest_thread_share();
             busiest * threads > 1.25 && profile.cpu_seconds > kLeastSecondsToShare) {
    findings.push_back(
        {"imbalance", 1 - 1 / (busiest * threads),
         format("One thread does %.0f%% of the multiply-adds, where an even share would be %.0f%%. Give each "
                "of the %d threads an equal share of C's columns: docs/step3.md#threads",
                100 * busiest, 100.0 / threads, threads),
         calls});
  } else if (synchronisations > kMostSynchronisations) {
    findings.push_back({"synchronisation", cost_of(synchronisations * kSecondsToSynchronise / 20),
                        format("It takes a lock, waits at a barrier or opens a parallel region %.0f times in "
                               "each call. Share out the outermost loop, so that each thread has its own "
                               "part of C and never waits: docs/step3.md#threads",
                               synchronisations),
                        calls});
  } else if (trace.working_threads() > 1 && waiting > 0.25) {
    findings.push_back({"idle-threads", waiting,
                        "Its threads spend much of the time waiting for each other. Give them equal shares, "
                        "let them run at once, and share out the packing too: docs/step3.md#threads",
                        calls});
  }
  look_at_false_sharing(evidence, findings);
}

}  // namespace lab
